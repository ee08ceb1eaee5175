import { PollingHabit } from './polling.ts';
import { yieldCore } from './yield-core.ts';

const POLL_MS = 0.25;

/**
 * Keeps the event loop turning for a moment after a call starts to wait for a process of this host. A process that
 * sleeps instead costs its sender more to wake than to write to, and answers later.
 */
export class SocketPoller {
  private readonly habit = new PollingHabit();
  private until = 0;
  private settledBefore = 0;
  private polling = false;

  constructor(private readonly counter: { readonly settledCalls: number }) {}

  start(): void {
    if (this.polling) this.habit.paidOff();
    else if (this.habit.shouldPoll()) setImmediate(this.turn);
    else return;
    this.polling = true;
    this.until = performance.now() + POLL_MS;
    this.settledBefore = this.counter.settledCalls;
  }

  private readonly turn = (): void => {
    if (this.counter.settledCalls !== this.settledBefore) this.habit.paidOff();
    else if (performance.now() > this.until) this.habit.wasInVain();
    else {
      // A data set's driver may be polling on this core too.
      yieldCore();
      setImmediate(this.turn);
      return;
    }
    this.polling = false;
  };
}
