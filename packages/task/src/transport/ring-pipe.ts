import { arrayTypeOf } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { Memory } from '../values/memory.ts';
import { lastCore } from './core-balancer.ts';
import { FrameHead, NO_BYTES } from './frame.ts';
import { type Outbox, type OutboxReader, UNSHARED } from './outbox.ts';
import { Pipe, type PipeWriter } from './pipe.ts';
import type { BlockedPipe, Poller } from './poller.ts';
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

/** The longest segment leaves room for a few more. */
const SEGMENTS_PER_RING = 8;

/** The writing end of a ring: frames to a thread or a process of this host. */
export class RingPipe extends Pipe implements BlockedPipe, OutboxReader {
  override readonly room: PositionWatch;
  readonly segmentBytes: number;
  private readonly capacity: number;
  private readonly memory: Memory;
  private readonly start: number;
  /** This side's position, and the reader's as last seen. */
  private written = 0;
  private read = 0;
  /** Credits for which the ring had no room. */
  private readonly overflow: FrameHead[] = [];
  /** The length of the last frame that did not fit. */
  private wanted = 0;
  private closed = false;
  private stranded = false;
  /** Null where there is none. */
  private outbox: Outbox | null | undefined = undefined;

  constructor(
    private readonly cells: Int32Array,
    segmentBytes: number,
    private readonly poller: Poller,
    private readonly wakeReader: () => void,
    /** Asks the reader to map this evaluator's outbox. */
    private readonly offerOutbox: () => Outbox | undefined,
  ) {
    super();
    this.capacity = cells.byteLength - CONTROL_BYTES;
    this.memory = new Memory(cells.buffer);
    this.start = cells.byteOffset;
    this.segmentBytes = Math.min(segmentBytes, this.capacity / SEGMENTS_PER_RING);
    this.room = new PositionWatch(cells, READ);
  }

  accepts(length: number): boolean {
    this.wanted = length;
    return this.overflow.length === 0 && this.hasRoom(length);
  }

  override tryWrite(head: FrameHead, segment: NumericArray, key: number, offset = 0): boolean {
    const { cells, capacity, written } = this;
    const length = segment.byteLength;
    if (length > this.segmentBytes || this.closed || this.overflow.length > 0) return false;
    // Whole cache lines, so that the reader of one frame and the writer of the next never share one.
    const size = (HEAD_BYTES + length + 63) & ~63;
    const place = written & (capacity - 1);
    const untilEnd = capacity - place;
    const skipped = size > untilEnd ? untilEnd : 0;
    if (((written - this.read) & LOW_BITS) + skipped + size > capacity && !this.hasRoom(length)) return false;
    // A frame that does not go to the start overwrites this.
    cells[(CONTROL_BYTES + place) >> 2] = WRAP;
    const at = CONTROL_BYTES + ((place + skipped) & (capacity - 1));
    const cell = at >> 2;
    const { total, whole } = head;
    cells[cell] = length;
    cells[cell + 1] = head.kind | (head.tag << 8);
    cells[cell + 2] = head.epoch;
    cells[cell + 3] = head.operator | (head.root << 16);
    cells[cell + 4] = head.from;
    cells[cell + 5] = head.round;
    cells[cell + 6] = total & LOW_BITS;
    cells[cell + 7] = total > LOW_BITS ? total / HIGH_UNIT : 0;
    cells[cell + 8] = whole & LOW_BITS;
    cells[cell + 9] = whole > LOW_BITS ? whole / HIGH_UNIT : 0;
    cells[cell + 10] = lastCore.number;
    const end = (written + skipped + size) & LOW_BITS;
    // Bytes in the outbox take up their room in the ring too, which limits how far a reader can lag.
    const shared = key === UNSHARED ? INLINE : this.share(key, offset, segment, end);
    cells[cell + 11] = shared;
    if (shared === INLINE) this.memory.store(this.start + at + HEAD_BYTES, segment, arrayTypeOf(segment) as number);
    this.written = end;
    Atomics.store(cells, WRITTEN, end);
    if (Atomics.load(cells, READER_SLEEPS) === 1 && takeFlag(cells, READER_SLEEPS)) this.wakeReader();
    return true;
  }

  write(head: FrameHead, segment: NumericArray, _borrowed?: boolean, key = UNSHARED, offset = 0): void {
    if (this.tryWrite(head, segment, key, offset) || this.closed) return;
    this.overflow.push(Object.assign(new FrameHead(), head));
    this.poller.block(this);
  }

  override wait(writer: PipeWriter): void {
    super.wait(writer);
    if (!this.closed) this.poller.block(this);
  }

  retry(): boolean {
    const { overflow } = this;
    if (!this.hasRoom(overflow.length > 0 ? 0 : this.wanted)) return false;
    this.poller.unblock(this);
    if (overflow.length > 0) for (const head of overflow.splice(0)) this.write(head, NO_BYTES);
    this.resumeWriters();
    return true;
  }

  /** A reader that makes no calls leaves frames in the ring, so it is woken to take them out. */
  askForRoom(): void {
    if (Atomics.exchange(this.cells, WRITER_SLEEPS, 1) === 0) this.wakeReader();
  }

  /** The ring outlives its writer, so what is in it is delivered, unless the reader had left. */
  override delivered(): Promise<undefined> {
    const isLost = this.closed ? this.stranded : this.isStranded();
    return isLost ? new Promise(() => {}) : Promise.resolve(undefined);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.read = Atomics.load(this.cells, READ);
    this.stranded = this.isStranded();
    this.poller.unblock(this);
  }

  hasPassed(position: number): boolean {
    if (!this.closed) this.read = Atomics.load(this.cells, READ);
    return ((this.written - position) & LOW_BITS) >= ((this.written - this.read) & LOW_BITS);
  }

  private share(key: number, offset: number, segment: NumericArray, end: number): number {
    if (this.outbox === undefined) this.outbox = this.offerOutbox() ?? null;
    if (Atomics.load(this.cells, READER_HAS_OUTBOX) === 0) return INLINE;
    return this.outbox?.place(key, offset, segment, this, end) ?? INLINE;
  }

  private hasRoom(length: number): boolean {
    const { capacity, written } = this;
    const size = (HEAD_BYTES + length + 63) & ~63;
    const untilEnd = capacity - (written & (capacity - 1));
    const skipped = size > untilEnd ? untilEnd : 0;
    if (this.closed) return false;
    this.read = Atomics.load(this.cells, READ);
    return ((written - this.read) & LOW_BITS) + skipped + size <= capacity;
  }

  private isStranded(): boolean {
    return Atomics.load(this.cells, READER_LEFT) === 1 && Atomics.load(this.cells, READ) !== this.written;
  }
}
