import { SpinBackoff } from './spin-policy.ts';
import { yieldCore } from './yield-core.ts';

/** A longer wait for a socket hides the cost of being woken. */
const MAX_POLL_MS = 0.25;

/** Only the event loop can read a socket, so polling one means keeping that loop from blocking. */
export class LoopPoller {
  private readonly backoff = new SpinBackoff();
  private readonly pollMs: number;
  /** When the wait that is under way stops polling. */
  private until: number | undefined = undefined;
  private isTurning = false;

  constructor(spinMs: number) {
    this.pollMs = Math.min(spinMs, MAX_POLL_MS);
  }

  /** A message is likely to come soon. */
  expect(): void {
    if (this.pollMs === 0 || !this.backoff.allowsPolling()) return;
    this.until = performance.now() + this.pollMs;
    if (!this.isTurning) setImmediate(this.turn);
    this.isTurning = true;
  }

  arrived(): void {
    if (this.until !== undefined) this.backoff.succeeded();
    this.until = undefined;
  }

  private readonly turn = (): void => {
    const { until } = this;
    this.isTurning = until !== undefined && performance.now() < until;
    if (this.isTurning) {
      yieldCore();
      setImmediate(this.turn);
    } else if (until !== undefined) {
      this.until = undefined;
      this.backoff.failed();
    }
  };
}
