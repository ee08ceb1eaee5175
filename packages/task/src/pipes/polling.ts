import { availableParallelism } from 'node:os';

export const CORES = availableParallelism();
const MAX_SKIPPED_WAITS = 1024;

/**
 * Polling saves a sleep and a wake when the answer is about to come. When the peer computes, or something else wants
 * the core, it only wastes time. So each poll in vain makes this member sleep through more of its next waits.
 */
export class PollingHabit {
  private penalty = 0;
  private waitsToSkip = 0;

  shouldPoll(): boolean {
    if (this.waitsToSkip === 0) return true;
    this.waitsToSkip--;
    return false;
  }

  paidOff(): void {
    this.penalty -= (this.penalty + 15) >> 4;
  }

  wasInVain(): void {
    this.waitsToSkip = this.penalty;
    this.penalty = Math.min(MAX_SKIPPED_WAITS, 2 * this.penalty + 1);
  }
}
