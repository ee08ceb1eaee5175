/** What an evaluator tells a driver that watches it. */

/** From the driver. A later order replaces an earlier one. */
export interface ObservationOrder {
  readonly type: 'observe';
  readonly intervalMs: number;
  /** Set to have every call recorded. It is the time on the driver's clock. */
  readonly traceFrom?: number;
}

/** From the driver: one batch of spans is on disk. */
export interface SpanReceipt {
  readonly type: 'spansWritten';
  /** On the driver's clock. */
  readonly time: number;
}

/** What one member has done with one operator since its last report. */
export interface OperatorActivity {
  readonly group: number;
  readonly epoch: number;
  readonly rank: number;
  readonly operator: number;
  /** For a channel, the sends. */
  readonly rounds: number;
  readonly sentBytes: number;
  /** A few of the ranks that got most of those bytes. */
  readonly mainPeers: readonly number[];
}

export interface ActivityReport {
  readonly type: 'activity';
  /** The time that the report covers. */
  readonly ms: number;
  /** How much of it went on calls that waited for other members. An estimate when calls are very short. */
  readonly waitedMs: number;
  readonly operators: readonly OperatorActivity[];
}

/** The place of each number in a span. Times are in milliseconds on the evaluator's clock. */
export const SPAN = { label: 0, round: 1, start: 2, end: 3, waited: 4, sent: 5, received: 6, failed: 7 } as const;
export const SPAN_LENGTH = Object.keys(SPAN).length;

export interface SpanLabel {
  readonly group: string;
  readonly operator: string;
  readonly kind: string;
  /** For a channel: the task at its other end. */
  readonly to?: string;
  readonly from?: string;
}

/** The calls that have ended since the last batch, in the order of their ends. */
export interface SpanBatch {
  readonly type: 'spans';
  /** Each label comes with its row: calls that overlap in time have different rows. */
  readonly labels: readonly (SpanLabel & { readonly row: number })[];
  readonly spans: Float64Array;
  /** The driver's last time, and the evaluator's when that arrived and when this batch left. */
  readonly clock: readonly [driverTime: number, heardAt: number, sentAt: number];
}

export type ObservationReport = ActivityReport | SpanBatch;
