import { PollingHabit } from './polling.ts';

const POLL_MS = 0.25;
/** After this long, the core is offered to others: a data set's driver may be polling on it too. */
const SPIN_MS = 0.02;

/**
 * Keeps the event loop turning for a moment after a call starts to wait for a process of this host. A process that
 * sleeps instead costs its sender more to wake than to write to, and answers later.
 */
export class SocketPoller {
  private readonly habit = new PollingHabit();
  private since = 0;
  private settledBefore = 0;
  private polling = false;

  constructor(private readonly counter: { readonly settledCalls: number }) {}

  start(): void {
    if (this.polling) this.habit.paidOff();
    else if (this.habit.shouldPoll()) setImmediate(this.turn);
    else return;
    this.polling = true;
    this.since = performance.now();
    this.settledBefore = this.counter.settledCalls;
  }

  private readonly turn = (): void => {
    const now = performance.now();
    if (this.counter.settledCalls !== this.settledBefore) this.habit.paidOff();
    else if (now - this.since > POLL_MS) this.habit.wasInVain();
    else {
      if (this.habit.sharesCore || now - this.since > SPIN_MS) this.habit.offerCore(now);
      setImmediate(this.turn);
      return;
    }
    this.polling = false;
  };
}
