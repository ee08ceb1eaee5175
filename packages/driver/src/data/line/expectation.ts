import { PollingHabit } from '@shoal/task';

/** A sleep and a wake take some 10 µs. For a reply that takes much longer, the core is better left to the members. */
const PROMPT_MS = 0.05;
/**
 * A process that sleeps tends to wake on a core that is in use, and takes milliseconds to get one of its own again. So
 * neither a few slow replies nor a garbage collection end the watching.
 */
const SLOW_REPLIES = 32;
const WATCH_MS = 1;

/** Learns from past replies whether the next one is worth staying awake for. Times are in milliseconds. */
export class Expectation {
  private readonly habit = new PollingHabit();
  private slowReplies = SLOW_REPLIES;
  private askedAt: number | undefined;
  private watched = false;

  /** Returns whether to watch for the reply. */
  asked(now: number): boolean {
    this.askedAt ??= now;
    this.watched ||= this.slowReplies < SLOW_REPLIES && this.habit.shouldPoll();
    return this.watched;
  }

  isWorthWatching(now: number): boolean {
    return this.watched && now - (this.askedAt as number) < WATCH_MS;
  }

  replied(now: number): void {
    if (this.askedAt === undefined) return;
    // On a busy machine, each offer of the core may lose it for a whole time slice.
    if (this.isWorthWatching(now)) this.habit.paidOff();
    else if (this.watched) this.habit.wasInVain();
    this.slowReplies = now - this.askedAt < PROMPT_MS ? 0 : this.slowReplies + 1;
    this.askedAt = undefined;
    this.watched = false;
  }
}
