import { allocate } from '../values/allocate.ts';

/** Below this, Node's own pool serves. */
const POOLED_FROM_BYTES = 16 * 1024;
const MAX_SPARES_PER_SIZE = 8;

/** By the power of two that is their capacity. Segments are at most 256 KiB, so all of them come to under 4 MiB. */
const spares: ArrayBuffer[][] = [];
const lent = new WeakSet<ArrayBufferLike>();

/** Memory for a segment that came early. Fresh memory of that size costs more in page faults than the copy into it. */
export function borrowSegment(length: number): Uint8Array {
  if (length < POOLED_FROM_BYTES) return allocate(length);
  const power = 32 - Math.clz32(length - 1);
  const buffer = spares[power]?.pop() ?? new ArrayBuffer(2 ** power);
  lent.add(buffer);
  return new Uint8Array(buffer, 0, length);
}

/** Memory that `borrowSegment` did not give is left alone. */
export function returnSegment(segment: Uint8Array): void {
  if (segment.length < POOLED_FROM_BYTES || !lent.delete(segment.buffer)) return;
  const power = Math.log2(segment.buffer.byteLength);
  spares[power] ??= [];
  if (spares[power].length < MAX_SPARES_PER_SIZE) spares[power].push(segment.buffer as ArrayBuffer);
}
