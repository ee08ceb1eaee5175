import type { EventLoopPacer } from '../groups/pacer.ts';
import { SPAN_LENGTH, type SpanBatch, type SpanLabel } from './reports.ts';

const SPANS_PER_BATCH = 2048;
/** With this many batches unwritten, calls pause, so that a fast task cannot fill its memory with spans. */
const MAX_UNWRITTEN = 4;
/** Round trips made at the start for the clocks' sake, of which the driver goes by the fastest. */
const FIRST_EXCHANGES = 8;

/** Collects an evaluator's spans, and sends them to the driver in batches. */
export class SpanRecorder {
  private readonly spans = new Float64Array(SPANS_PER_BATCH * SPAN_LENGTH);
  private length = 0;
  private labels: SpanBatch['labels'][number][] = [];
  /** By row, the number of each label in this batch. */
  private numbers: Map<SpanLabel, number>[] = [];
  private readonly takenRows: boolean[] = [];
  private unwritten = 0;
  private exchanges = 0;
  private heard: [driverTime: number, heardAt: number];

  constructor(
    driverTime: number,
    private readonly now: () => number,
    private readonly pacer: EventLoopPacer,
    private readonly send: (batch: SpanBatch) => void,
  ) {
    this.heard = [driverTime, now()];
  }

  /** The lowest row in which no call is open. `add` frees it. */
  takeRow(): number {
    const free = this.takenRows.indexOf(false);
    const row = free < 0 ? this.takenRows.length : free;
    this.takenRows[row] = true;
    return row;
  }

  /** `fields` are those of `SPAN` that follow the label. */
  add(label: SpanLabel, row: number, fields: readonly number[]): void {
    this.takenRows[row] = false;
    this.numbers[row] ??= new Map();
    const number = this.numbers[row].get(label) ?? this.labels.push({ ...label, row }) - 1;
    this.numbers[row].set(label, number);
    this.spans[this.length] = number;
    this.spans.set(fields, this.length + 1);
    this.length += SPAN_LENGTH;
    if (this.length === this.spans.length) this.flush();
  }

  /** An empty batch is sent only if `always`, and then serves to compare the clocks. */
  flush(always = false): void {
    if (this.length === 0 && !always) return;
    const spans = this.spans.subarray(0, this.length);
    this.send({ type: 'spans', labels: this.labels, spans, clock: [...this.heard, this.now()] });
    this.length = 0;
    this.labels = [];
    this.numbers = [];
    if (++this.unwritten >= MAX_UNWRITTEN) this.pacer.hold();
  }

  written(driverTime: number): void {
    this.heard = [driverTime, this.now()];
    if (--this.unwritten < MAX_UNWRITTEN) this.pacer.release();
    if (++this.exchanges < FIRST_EXCHANGES) this.flush(true);
  }
}
