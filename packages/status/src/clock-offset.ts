import type { SpanBatch } from '@shoal/task';

/** How far two processes' readings of one clock may differ. */
const SAME_CLOCK_MS = 0.01;

/**
 * What to add to one host's clock to get the driver's. No message arrives before it was sent, so each gives a bound,
 * and the error is at most half the fastest round trip.
 */
export class ClockOffset {
  private least = Number.NEGATIVE_INFINITY;
  private most = Number.POSITIVE_INFINITY;

  /** Takes the times of a batch that arrived at `now`, and returns the offset. */
  update([driverTime, heardAt, sentAt]: SpanBatch['clock'], now: number): number {
    const [least, most] = [driverTime - heardAt, now - sentAt];
    // Bounds that cross mean that the clocks have drifted, and the older bound gives way.
    this.least = Math.min(Math.max(this.least, least), most);
    this.most = Math.max(Math.min(this.most, most), this.least);
    // Clocks that count from their hosts' boots agree this well only if they are one and the same.
    return this.least <= SAME_CLOCK_MS && this.most >= -SAME_CLOCK_MS ? 0 : (this.least + this.most) / 2;
  }
}
