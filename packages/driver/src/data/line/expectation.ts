import { PollingHabit } from '@shoal/task';

/** What a sleep and a wake cost, and so what watching saves. */
const WAKE_MS = 0.01;
/** Beyond this, a reply is late because members compute, and watching for it takes a core from them. */
const PROMPT_MS = 0.05;
/** It outlasts a garbage collection: a process that sleeps tends to wake on a core that is in use, and stays there. */
const WATCH_MS = 1;
const MAX_BALANCE_MS = 4;

/** Learns from past replies whether the next one is worth staying awake for. Times are in milliseconds. */
export class Expectation {
  private readonly habit = new PollingHabit();
  /** What watching has saved lately, less what it has cost, whether or not it was done. */
  private balance = 0;
  private askedAt: number | undefined;
  private watched = false;

  /** Returns whether to watch for the reply. */
  asked(now: number): boolean {
    this.askedAt ??= now;
    this.watched ||= this.balance > 0 && this.habit.shouldPoll();
    return this.watched;
  }

  isWorthWatching(now: number): boolean {
    return this.watched && now - (this.askedAt as number) < WATCH_MS;
  }

  /** Watching only delays a reply that is not `small` enough for the mailbox. */
  replied(now: number, small: boolean): void {
    if (this.askedAt === undefined) return;
    // On a busy machine, each offer of the core may lose it for a whole time slice.
    if (this.isWorthWatching(now)) this.habit.paidOff();
    else if (this.watched) this.habit.wasInVain();
    const lateBy = Math.max(0, Math.min(now - this.askedAt, WATCH_MS) - PROMPT_MS);
    const balance = this.balance + (small ? WAKE_MS : -WAKE_MS) - lateBy;
    this.balance = Math.max(-WATCH_MS, Math.min(balance, MAX_BALANCE_MS));
    this.askedAt = undefined;
    this.watched = false;
  }
}
