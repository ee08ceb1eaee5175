/** What a sleep and a wake cost, and so what staying awake for a reply saves. */
const WAKE_MS = 0.01;
/** Beyond this, a side is computing, and one that stays awake for it takes a core away. */
const PROMPT_MS = 0.05;
/** One very late reply, such as after a full garbage collection, must not decide alone. */
const MAX_LOSS_MS = 1;
const FULL_BALANCE_MS = 4;

/**
 * Whether this side's replies are worth staying awake for. It judges itself, because the other side cannot tell
 * computing from the time that its own sleep adds. Times are in milliseconds.
 */
export class Promptness {
  isPrompt = true;
  /** What staying awake would have saved lately, less what it would have cost. */
  private balance = 0;
  private askedAt: number | undefined;

  asked(now: number): void {
    this.askedAt ??= now;
  }

  /** Watching the mailbox only delays a reply that is not `small` enough for it. Returns whether the verdict changed. */
  replied(now: number, small: boolean): boolean {
    if (this.askedAt === undefined) return false;
    const loss = Math.max(0, Math.min(now - this.askedAt - PROMPT_MS, MAX_LOSS_MS));
    this.askedAt = undefined;
    this.balance = Math.max(0, Math.min(this.balance + (small ? WAKE_MS : -WAKE_MS) - loss, FULL_BALANCE_MS));
    if (this.balance !== (this.isPrompt ? 0 : FULL_BALANCE_MS)) return false;
    this.isPrompt = !this.isPrompt;
    return true;
  }
}
