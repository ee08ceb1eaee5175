import { Ring } from './ring.ts';

const LARGE_RINGS = 8;
const LARGE_RING_BYTES = 2 ** 21;
const SMALL_RING_BYTES = 2 ** 16;

/** An evaluator's first rings are large. One that talks to hundreds of others gets small ones after that. */
export function nextRingBytes(openRings: number): number {
  return Ring.bytesFor(openRings < LARGE_RINGS ? LARGE_RING_BYTES : SMALL_RING_BYTES);
}
