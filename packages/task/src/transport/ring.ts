import { arrayTypeOf } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { Memory } from '../values/memory.ts';
import { Frame, type FrameHead } from './frame.ts';

// Cells that are written often by different sides are two cache lines apart, since lines are prefetched in pairs.
const WRITTEN = 0;
const READ = 32;
const READER_SLEEPS = 64;
const WRITER_SLEEPS = 65;
const READER_LEFT = 66;
const CONTROL_BYTES = 384;

/** A frame did not fit, or was written for a reader that is awake or asleep. */
export const FULL = 0;
const AWAKE = 1;
export const ASLEEP = 2;
type WriteOutcome = typeof FULL | typeof AWAKE | typeof ASLEEP;

const HEAD_BYTES = 40;
/** In place of a length: the next frame is at the start of the ring. */
const WRAP = -1;
/** Positions wrap around here, and sizes take two cells, so that both stay small integers, which V8 does not allocate. */
const HIGH_UNIT = 2 ** 30;
const LOW_BITS = HIGH_UNIT - 1;

/**
 * Frames from one evaluator to one other, in shared memory, as one of the two sides sees it. There is no lock, because a
 * killed side would never release it: each only advances its own position, and a frame counts once the written
 * position has passed it.
 *
 * A side that is about to sleep sets its flag and then looks once more. The other side looks at that flag after it has
 * moved its position. All four steps are atomic, so no wake-up is lost.
 */
export class Ring {
  /** The frame that `peek` has found. */
  readonly frame = new Frame();
  private readonly capacity: number;
  private readonly cells: Int32Array;
  private readonly memory: Memory;
  /** This side's position, and the other's as last seen. */
  private own = 0;
  private other = 0;
  private hasFrame = false;
  private lastPolled = 0;

  /** `capacity` is a power of two. */
  static bytesFor(capacity: number): number {
    return CONTROL_BYTES + capacity;
  }

  constructor(
    buffer: ArrayBufferLike,
    private readonly start = 0,
    bytes = buffer.byteLength,
  ) {
    this.capacity = bytes - CONTROL_BYTES;
    this.cells = new Int32Array(buffer, start, bytes / 4);
    this.memory = new Memory(buffer);
    this.frame.buffer = buffer;
  }

  /** The longest segment that leaves room for a few more. */
  get segmentBytes(): number {
    return this.capacity / 8;
  }

  hasRoom(length: number): boolean {
    const { capacity, own } = this;
    const size = (HEAD_BYTES + length + 63) & ~63;
    const untilEnd = capacity - (own & (capacity - 1));
    const limit = capacity - (size > untilEnd ? size + untilEnd : size);
    if (((own - this.other) & LOW_BITS) <= limit) return true;
    this.other = Atomics.load(this.cells, READ);
    return ((own - this.other) & LOW_BITS) <= limit;
  }

  write(head: FrameHead, segment: NumericArray): WriteOutcome {
    const { cells, capacity, own } = this;
    const length = segment.byteLength;
    // Whole cache lines, so that the reader of one frame and the writer of the next never share one.
    const size = (HEAD_BYTES + length + 63) & ~63;
    const offset = own & (capacity - 1);
    const untilEnd = capacity - offset;
    const skipped = size > untilEnd ? untilEnd : 0;
    if (((own - this.other) & LOW_BITS) + skipped + size > capacity && !this.hasRoom(length)) return FULL;
    // Unless the frame does go to the start, it overwrites this.
    cells[(CONTROL_BYTES + offset) >> 2] = WRAP;
    const at = CONTROL_BYTES + ((offset + skipped) & (capacity - 1));
    const cell = at >> 2;
    cells[cell] = length;
    cells[cell + 1] = head.kind | (head.tag << 8);
    cells[cell + 2] = head.epoch;
    cells[cell + 3] = head.operator | (head.root << 16);
    cells[cell + 4] = head.from;
    cells[cell + 5] = head.round;
    const { total, whole } = head;
    cells[cell + 6] = total & LOW_BITS;
    cells[cell + 7] = total > LOW_BITS ? total / HIGH_UNIT : 0;
    cells[cell + 8] = whole & LOW_BITS;
    cells[cell + 9] = whole > LOW_BITS ? whole / HIGH_UNIT : 0;
    this.memory.store(this.start + at + HEAD_BYTES, segment, arrayTypeOf(segment) as number);
    this.own = (own + skipped + size) & LOW_BITS;
    Atomics.store(cells, WRITTEN, this.own);
    return this.takeFlag(READER_SLEEPS) ? ASLEEP : AWAKE;
  }

  /** Fills `frame` with the next one, if there is one. It stays the next until `release`. */
  peek(): boolean {
    if (this.hasFrame) return true;
    const { cells } = this;
    if (this.own === this.other) {
      this.other = Atomics.load(cells, WRITTEN);
      if (this.own === this.other) return false;
    }
    const { capacity, frame } = this;
    const offset = this.own & (capacity - 1);
    const untilEnd = capacity - offset;
    this.own = (this.own + (cells[(CONTROL_BYTES + offset) >> 2] === WRAP ? untilEnd : 0)) & LOW_BITS;
    const at = CONTROL_BYTES + (this.own & (capacity - 1));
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
    frame.start = this.start + at + HEAD_BYTES;
    this.hasFrame = true;
    return true;
  }

  /** For the reader: whether a frame has been written since it last asked. */
  hasNews(): boolean {
    const written = Atomics.load(this.cells, WRITTEN);
    if (written === this.lastPolled) return false;
    this.lastPolled = written;
    return true;
  }

  /** Returns whether the writer must be woken. */
  release(): boolean {
    const { cells } = this;
    this.own = (this.own + ((HEAD_BYTES + this.frame.length + 63) & ~63)) & LOW_BITS;
    this.hasFrame = false;
    Atomics.store(cells, READ, this.own);
    return this.takeRoomRequest();
  }

  setReaderAsleep(asleep: boolean): void {
    Atomics.store(this.cells, READER_SLEEPS, Number(asleep));
  }

  /** Returns whether that is news to the reader. */
  setWriterAsleep(): boolean {
    return Atomics.exchange(this.cells, WRITER_SLEEPS, 1) === 0;
  }

  /** For the reader: whether the writer had asked for room. It then has to be woken. */
  takeRoomRequest(): boolean {
    return this.takeFlag(WRITER_SLEEPS);
  }

  /** The reader will take what is in the ring now, and nothing after it. */
  leave(): void {
    Atomics.store(this.cells, READER_LEFT, 1);
  }

  /** For the writer: whether frames may never be read. */
  get isStranded(): boolean {
    return Atomics.load(this.cells, READER_LEFT) === 1 && Atomics.load(this.cells, READ) !== this.own;
  }

  private takeFlag(cell: number): boolean {
    return Atomics.load(this.cells, cell) === 1 && Atomics.exchange(this.cells, cell, 0) === 1;
  }
}
