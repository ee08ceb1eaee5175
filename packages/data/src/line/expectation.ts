import { PollingHabit } from '@shoal/task';

/** It outlasts a garbage collection: a process that sleeps tends to wake on a core that is in use, and stays there. */
const WATCH_MS = 4;
/** On a busy machine, each offer of the core may lose it for a whole time slice, which is longer than this. */
const IN_VAIN_MS = 1;

/** Decides whether, and for how long, to stay awake for a reply. Times are in milliseconds. */
export class Expectation {
  /** As the other side last said of itself. */
  peerIsPrompt = true;
  private readonly habit = new PollingHabit();
  private watchedSince: number | undefined;

  /** Returns whether to watch for the reply. */
  asked(now: number): boolean {
    if (this.watchedSince === undefined && this.peerIsPrompt && this.habit.shouldPoll()) this.watchedSince = now;
    return this.watchedSince !== undefined;
  }

  isWorthWatching(now: number): boolean {
    return this.watchedSince !== undefined && now - this.watchedSince < WATCH_MS;
  }

  replied(now: number): void {
    if (this.watchedSince === undefined) return;
    if (now - this.watchedSince < IN_VAIN_MS) this.habit.paidOff();
    else this.habit.wasInVain();
    this.watchedSince = undefined;
  }
}
