import { copyBytes } from '../values/copy-bytes.ts';
import { type FrameHead, type FrameSink, NO_BYTES } from './pipe.ts';

// Cells that different threads write are a cache line apart.
const WRITTEN = 0;
const READ = 16;
const WRITER_WAITS = 32;
const CONTROL_BYTES = 192;

const HEAD_BYTES = 40;
/** In place of a length: the next frame is at the start of the ring. */
const WRAP = -1;

/**
 * Frames from one thread to one other, in shared memory. There is no lock, because a terminated thread would never
 * release it: each side only advances its own position, and a frame counts once the written position has passed it.
 */
export class Ring {
  readonly capacity: number;
  private readonly cells: Int32Array;
  private readonly totals: Float64Array;
  private readonly bytes: Uint8Array;
  /** This side's position, and the other's as last seen. Both wrap around at 2^32. */
  private own = 0;
  private other = 0;

  /** `capacity` is a power of two. */
  static allocate(capacity: number): SharedArrayBuffer {
    return new SharedArrayBuffer(CONTROL_BYTES + capacity);
  }

  constructor(private readonly memory: SharedArrayBuffer) {
    this.capacity = memory.byteLength - CONTROL_BYTES;
    this.cells = new Int32Array(memory);
    this.totals = new Float64Array(memory);
    this.bytes = new Uint8Array(memory);
  }

  hasRoom(length: number): boolean {
    const size = sizeOf(length);
    const untilEnd = this.capacity - (this.own & (this.capacity - 1));
    const needed = size > untilEnd ? size + untilEnd : size;
    if (((this.own - this.other) | 0) + needed <= this.capacity) return true;
    this.other = Atomics.load(this.cells, READ);
    return ((this.own - this.other) | 0) + needed <= this.capacity;
  }

  /** Asks the reader to say when it has made room. Check `hasRoom` again afterwards. */
  requestRoom(): void {
    Atomics.store(this.cells, WRITER_WAITS, 1);
  }

  /** True until the reader has made room since `requestRoom`. */
  get roomRequested(): boolean {
    return Atomics.load(this.cells, WRITER_WAITS) === 1;
  }

  write(head: FrameHead, bytes: Uint8Array): void {
    const { cells, capacity } = this;
    const size = sizeOf(bytes.length);
    let offset = this.own & (capacity - 1);
    if (offset + size > capacity) {
      cells[(CONTROL_BYTES + offset) >> 2] = WRAP;
      this.own = (this.own + capacity - offset) | 0;
      offset = 0;
    }
    const at = CONTROL_BYTES + offset;
    const cell = at >> 2;
    cells[cell] = bytes.length;
    cells[cell + 1] = head.kind;
    cells[cell + 2] = head.epoch;
    cells[cell + 3] = head.operator;
    cells[cell + 4] = head.from;
    cells[cell + 5] = head.round;
    cells[cell + 6] = head.tag;
    this.totals[(at >> 3) + 4] = head.total;
    if (bytes.length > 0) copyBytes(this.bytes, at + HEAD_BYTES, bytes);
    this.own = (this.own + size) | 0;
    Atomics.store(cells, WRITTEN, this.own);
  }

  get readable(): boolean {
    if (this.own === this.other) this.other = Atomics.load(this.cells, WRITTEN);
    return this.own !== this.other;
  }

  /** Hands the next frame to `sink` where it lies. Returns whether the writer was waiting for that room. */
  read(head: FrameHead, sink: FrameSink): boolean {
    const { cells, capacity } = this;
    let offset = this.own & (capacity - 1);
    if (cells[(CONTROL_BYTES + offset) >> 2] === WRAP) {
      this.own = (this.own + capacity - offset) | 0;
      offset = 0;
    }
    const at = CONTROL_BYTES + offset;
    const cell = at >> 2;
    const length = cells[cell];
    head.kind = cells[cell + 1];
    head.epoch = cells[cell + 2];
    head.operator = cells[cell + 3];
    head.from = cells[cell + 4];
    head.round = cells[cell + 5] >>> 0;
    head.tag = cells[cell + 6];
    head.total = this.totals[(at >> 3) + 4];
    sink.frame(head, length === 0 ? NO_BYTES : new Uint8Array(this.memory, at + HEAD_BYTES, length), false);
    this.own = (this.own + sizeOf(length)) | 0;
    Atomics.store(cells, READ, this.own);
    return Atomics.load(cells, WRITER_WAITS) === 1 && Atomics.exchange(cells, WRITER_WAITS, 0) === 1;
  }
}

/** Whole cache lines, so that the reader of one frame and the writer of the next never share one. */
function sizeOf(length: number): number {
  return (HEAD_BYTES + length + 63) & ~63;
}
