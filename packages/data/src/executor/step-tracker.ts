import { NO_STEP, StepMarker } from '@shoal/task';

/**
 * Shows the driver for which query this thread computes. Inside a step, the label is the query's id. What a `map` does
 * after an `await` cannot be told from what others do, so then the label is minus the highest id that it could be.
 */
export class StepTracker {
  private readonly marker = new StepMarker();
  private awaited = 0;
  private highestAwaited = 0;

  enter(queryId: number): void {
    this.marker.mark(queryId);
  }

  leave(): void {
    this.marker.mark(this.awaited > 0 ? -this.highestAwaited : NO_STEP);
  }

  /** A `map` has returned a promise. */
  awaiting(queryId: number): void {
    this.highestAwaited = this.awaited++ > 0 ? Math.max(this.highestAwaited, queryId) : queryId;
  }

  settled(): void {
    this.awaited--;
    this.leave();
  }
}
