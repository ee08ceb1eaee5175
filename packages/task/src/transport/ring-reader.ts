import { CREDIT, Frame, type FrameSink, type FrameSource } from './frame.ts';
import {
  CONTROL_BYTES,
  HEAD_BYTES,
  HIGH_UNIT,
  INLINE,
  LOW_BITS,
  PositionWatch,
  READ,
  READER_HAS_OUTBOX,
  READER_LEFT,
  READER_SLEEPS,
  takeFlag,
  WRAP,
  WRITER_SLEEPS,
  WRITTEN,
} from './ring.ts';

/** In place of an epoch: whichever frame is next, a credit included. */
const ANY_STREAM = -1;

/** The reading end of a ring. Frames stay in it until a call takes them, or until they are in the way. */
export class RingReader implements FrameSource {
  readonly news: PositionWatch;
  /** As of the last frame. */
  writerCore = -1;
  private readonly capacity: number;
  private readonly buffer: ArrayBufferLike;
  private readonly start: number;
  /** The writer's, once it is mapped. */
  private outbox: ArrayBufferLike;
  /** This side's position, and the writer's as last seen. */
  private read = 0;
  private written = 0;
  /** The next frame, if `hasFrame`. */
  private readonly frame = new Frame();
  private hasFrame = false;
  /** Set while the sink has a frame, which must not be taken twice, and for good once the ring is closed. */
  private busy = false;

  constructor(
    private readonly cells: Int32Array,
    private readonly sink: FrameSink,
    private readonly wakeWriter: () => void,
  ) {
    this.capacity = cells.byteLength - CONTROL_BYTES;
    this.start = cells.byteOffset;
    this.buffer = this.outbox = cells.buffer;
    this.news = new PositionWatch(cells, WRITTEN);
  }

  nextFor(epoch: number, operator: number): Frame | undefined {
    const { cells, capacity, frame } = this;
    while (!this.busy) {
      if (!this.hasFrame) {
        if (this.read === this.written) this.written = Atomics.load(cells, WRITTEN);
        if (this.read === this.written) break;
        const offset = this.read & (capacity - 1);
        const untilEnd = capacity - offset;
        this.read = (this.read + (cells[(CONTROL_BYTES + offset) >> 2] === WRAP ? untilEnd : 0)) & LOW_BITS;
        const at = CONTROL_BYTES + (this.read & (capacity - 1));
        const cell = at >> 2;
        frame.length = cells[cell];
        frame.kind = cells[cell + 1] & 0xff;
        frame.tag = cells[cell + 1] >> 8;
        frame.epoch = cells[cell + 2];
        frame.operator = cells[cell + 3] & 0xffff;
        frame.root = cells[cell + 3] >>> 16;
        frame.from = cells[cell + 4];
        frame.round = cells[cell + 5];
        frame.total = cells[cell + 6] + cells[cell + 7] * HIGH_UNIT;
        frame.whole = cells[cell + 8] + cells[cell + 9] * HIGH_UNIT;
        const shared = cells[cell + 11];
        const { buffer, outbox } = this;
        frame.buffer = shared === INLINE ? buffer : outbox;
        frame.start = shared === INLINE ? this.start + at + HEAD_BYTES : shared;
        this.writerCore = cells[cell + 10];
        this.hasFrame = true;
      }
      if (epoch === ANY_STREAM || (frame.operator === operator && frame.epoch === epoch && frame.kind !== CREDIT)) {
        return frame;
      }
      this.forwardNext();
    }
    return undefined;
  }

  release(): void {
    const { cells } = this;
    this.read = (this.read + ((HEAD_BYTES + this.frame.length + 63) & ~63)) & LOW_BITS;
    this.hasFrame = false;
    Atomics.store(cells, READ, this.read);
    if (Atomics.load(cells, WRITER_SLEEPS) === 1 && takeFlag(cells, WRITER_SLEEPS)) this.wakeWriter();
  }

  /** Passes the next frame to the sink. Returns whether there was one. */
  forwardNext(): boolean {
    if (this.nextFor(ANY_STREAM, 0) === undefined) return false;
    this.busy = true;
    this.sink.frame(this.frame, false, this);
    this.busy = false;
    this.release();
    return true;
  }

  forwardCredit(): boolean {
    return this.nextFor(ANY_STREAM, 0)?.kind === CREDIT && this.forwardNext();
  }

  /** The credit window bounds what a writer can add meanwhile. */
  drain(): void {
    while (this.forwardNext());
  }

  makeRoom(): void {
    if (!takeFlag(this.cells, WRITER_SLEEPS)) return;
    this.drain();
    this.wakeWriter();
  }

  useOutbox(outbox: ArrayBufferLike): void {
    this.outbox = outbox;
    Atomics.store(this.cells, READER_HAS_OUTBOX, 1);
  }

  setAsleep(asleep: boolean): void {
    Atomics.store(this.cells, READER_SLEEPS, Number(asleep));
  }

  /** What the writer had published is still delivered, and nothing after it. */
  close(): void {
    Atomics.store(this.cells, READER_LEFT, 1);
    this.drain();
    this.busy = true;
  }
}
