import { allocate } from './allocate.ts';

/** Below this, Node's own pool serves. */
const POOLED_FROM_BYTES = 16 * 1024;
const POOLED_UP_TO_BYTES = 256 * 1024;
const MAX_SPARES_PER_SIZE = 8;

/** By the power of two that is their capacity. All of them come to under 4 MiB. */
const spares: ArrayBuffer[][] = [];
const lent = new WeakSet<ArrayBufferLike>();

/** Memory for bytes in transit. Fresh memory costs more in page faults than the copy into it. */
export function borrowMemory(length: number): Uint8Array {
  if (length < POOLED_FROM_BYTES || length > POOLED_UP_TO_BYTES) return allocate(length);
  const power = 32 - Math.clz32(length - 1);
  const buffer = spares[power]?.pop() ?? new ArrayBuffer(2 ** power);
  lent.add(buffer);
  return new Uint8Array(buffer, 0, length);
}

/** Memory that `borrowMemory` did not give is left alone, and so is what is never returned. */
export function returnMemory(bytes: Uint8Array): void {
  if (bytes.length < POOLED_FROM_BYTES || !lent.delete(bytes.buffer)) return;
  const power = Math.log2(bytes.buffer.byteLength);
  spares[power] ??= [];
  if (spares[power].length < MAX_SPARES_PER_SIZE) spares[power].push(bytes.buffer as ArrayBuffer);
}
