import { allocate } from './allocate.ts';

/** Below this, Node's own pool serves. */
const POOLED_FROM_BYTES = 16 * 1024;
const POOLED_UP_TO_BYTES = 2 ** 30;
const MAX_SPARES_PER_SIZE = 8;

/** By the power of two that is their capacity. They are held weakly, so memory that nobody asks for again is freed. */
const spares: WeakRef<ArrayBufferLike>[][] = [];
const references = new WeakMap<ArrayBufferLike, { readonly spare: WeakRef<ArrayBufferLike>; lent: boolean }>();

/** Memory for bytes in transit. Fresh memory costs more in page faults than the copy into it. */
export function borrowMemory(length: number): Uint8Array {
  if (length < POOLED_FROM_BYTES || length > POOLED_UP_TO_BYTES) return allocate(length);
  const power = 32 - Math.clz32(length - 1);
  let buffer: ArrayBufferLike | undefined;
  while (!buffer && spares[power]?.length > 0) buffer = spares[power].pop()?.deref();
  // Pages beyond `length` are never touched, so rounding up costs only address space.
  buffer ??= Buffer.allocUnsafeSlow(2 ** power).buffer;
  const known = references.get(buffer);
  if (known) known.lent = true;
  else references.set(buffer, { spare: new WeakRef(buffer), lent: true });
  return new Uint8Array(buffer, 0, length);
}

/** Memory that `borrowMemory` did not give is left alone, and so is what is never returned. */
export function returnMemory(bytes: Uint8Array): void {
  const known = bytes.length < POOLED_FROM_BYTES ? undefined : references.get(bytes.buffer);
  if (!known?.lent) return;
  known.lent = false;
  const power = Math.log2(bytes.buffer.byteLength);
  spares[power] ??= [];
  if (spares[power].length < MAX_SPARES_PER_SIZE) spares[power].push(known.spare);
}
