import { availableParallelism } from 'node:os';
import { cgroupLimits } from '@shoal/base';

/** Beyond this, members that poll would mostly be offering the cores to each other. */
const MAX_POLLERS_PER_CORE = 4;
const MAX_SKIPPED_WAITS = 1024;

/**
 * How a member waits for its own host. With a core each it spins. With fewer it yields its core between polls. Under a
 * CPU quota that the members exceed it sleeps at once, since spinning would spend the time that the others need.
 * In a group that spans hosts, a member with a core of its own keeps its event loop turning, to read its sockets.
 */
export type WaitMode = 'spin' | 'yield' | 'turn' | 'sleep';

let limits: { cores: number; quota: number } | undefined;

/** `members` are those on this host. */
export function waitModeFor(members: number, spansHosts: boolean): WaitMode {
  limits ??= { cores: availableParallelism(), quota: cgroupLimits('/').cpus };
  const mode = chooseWaitMode(members, limits.cores, limits.quota);
  if (!spansHosts) return mode;
  return mode === 'spin' ? 'turn' : 'sleep';
}

export function chooseWaitMode(members: number, cores: number, quota: number): WaitMode {
  if (members <= Math.min(cores, quota)) return 'spin';
  return quota < cores || members > MAX_POLLERS_PER_CORE * cores ? 'sleep' : 'yield';
}

/**
 * Polling saves a sleep and a wake-up when the answer is about to come, and only wastes time when the peer computes.
 * So each poll in vain makes the member sleep through more of its next waits: exponential backoff.
 */
export class SpinBackoff {
  private penalty = 0;
  private waitsToSkip = 0;

  /** Counts one wait. */
  allowsPolling(): boolean {
    if (this.waitsToSkip === 0) return true;
    this.waitsToSkip--;
    return false;
  }

  succeeded(): void {
    this.penalty -= (this.penalty + 3) >> 2;
  }

  failed(): void {
    this.waitsToSkip = this.penalty >> 2;
    this.penalty = Math.min(4 * MAX_SKIPPED_WAITS, 2 * this.penalty + 1);
  }
}
