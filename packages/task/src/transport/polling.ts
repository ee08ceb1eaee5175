import { availableParallelism } from 'node:os';
import { yieldCore } from './yield-core.ts';

export const CORES = availableParallelism();
const MAX_SKIPPED_WAITS = 1024;
/** A yield that takes this long has found a taker. */
const TAKEN_YIELD_MS = 0.002;

/**
 * Polling saves a sleep and a wake when the answer is about to come. When the peer computes, or something else wants
 * the core, it only wastes time. So each poll in vain makes this member sleep through more of its next waits.
 */
export class PollingHabit {
  /** Another thread took the core when it was last offered, so spinning would only keep that one waiting. */
  sharesCore = false;
  private penalty = 0;
  private waitsToSkip = 0;

  shouldPoll(): boolean {
    if (this.waitsToSkip === 0) return true;
    this.waitsToSkip--;
    return false;
  }

  /** Takes the time before, and returns the time after. */
  offerCore(before: number): number {
    yieldCore();
    const after = performance.now();
    this.sharesCore = after - before > TAKEN_YIELD_MS;
    return after;
  }

  paidOff(): void {
    this.penalty -= (this.penalty + 15) >> 4;
  }

  wasInVain(): void {
    this.waitsToSkip = this.penalty;
    this.penalty = Math.min(MAX_SKIPPED_WAITS, 2 * this.penalty + 1);
  }
}
