/**
 * Frames from one evaluator to one other, in shared memory: the layout that a RingPipe writes and a RingReader reads.
 * There is no lock, because a killed side would never release it: each only advances its own position, and a frame
 * counts once the written position has passed it.
 *
 * A side that is about to sleep sets its flag and then looks once more. The other side looks at that flag after it has
 * moved its position. All four steps are atomic, so no wake-up is lost.
 */

// Cells that are written often by different sides are two cache lines apart, since lines are prefetched in pairs.
export const WRITTEN = 0;
export const READ = 32;
export const READER_SLEEPS = 64;
export const WRITER_SLEEPS = 65;
export const READER_LEFT = 66;
export const READER_HAS_OUTBOX = 67;
export const CONTROL_BYTES = 384;

export const HEAD_BYTES = 48;
/** In place of a length: the next frame is at the start of the ring. */
export const WRAP = -1;
/** In place of a place in the writer's outbox: the frame's bytes follow its head. */
export const INLINE = -1;
/** Positions wrap around here, and sizes take two cells, so that both stay small integers, which V8 does not allocate. */
export const HIGH_UNIT = 2 ** 30;
export const LOW_BITS = HIGH_UNIT - 1;

const LARGE_RINGS = 8;
const LARGE_RING_BYTES = 2 ** 21;
const SMALL_RING_BYTES = 2 ** 16;

/** An evaluator's first rings are large. One that talks to hundreds of others gets small ones after that. */
export function nextRingBytes(openRings: number): number {
  return CONTROL_BYTES + (openRings < LARGE_RINGS ? LARGE_RING_BYTES : SMALL_RING_BYTES);
}

/** A ring's memory: CONTROL_BYTES, and then a power of two. */
export function ringAt(buffer: ArrayBufferLike, start = 0, bytes = buffer.byteLength): Int32Array {
  return new Int32Array(buffer, start, bytes / 4);
}

/** Clears a side's flag. Returns whether it was asleep, and so has to be woken. */
export function takeFlag(cells: Int32Array, flag: number): boolean {
  return Atomics.exchange(cells, flag, 0) === 1;
}

/** The other side's position, as the side that waits for it polls it. */
export class PositionWatch {
  private seen = 0;

  constructor(
    private readonly cells: Int32Array,
    private readonly cell: number,
  ) {}

  /** Since the last time. */
  hasMoved(): boolean {
    const { seen } = this;
    this.seen = Atomics.load(this.cells, this.cell);
    return this.seen !== seen;
  }
}
