import { Buffer } from 'node:buffer';

/** Below this, the fixed cost of a call into Node outweighs a slow copy. */
export const NATIVE_COPY_BYTES = 1024;

const fill = Buffer.prototype.fill;

/**
 * Copies all of `source` to `target[targetOffset]`, and throws a RangeError if it does not fit. The two ranges must
 * not overlap: `copyWithin` is for that.
 *
 * When either side is shared memory, `TypedArray.set` and `Buffer.copy` move one word at a time, or one byte at a time
 * if the two are not aligned alike. `Buffer.fill` with a pattern as long as the range is one plain `memcpy`.
 */
export function copyBytes(target: Uint8Array, targetOffset: number, source: Uint8Array): void {
  const length = source.length;
  if (length < NATIVE_COPY_BYTES) target.set(source, targetOffset);
  else fill.call(target, source, targetOffset, targetOffset + length);
}
