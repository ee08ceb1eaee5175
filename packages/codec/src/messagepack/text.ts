// A call of the decoder costs as much as decoding hundreds of bytes. So the strings of a stretch of input are decoded
// together, with everything between them blanked, and each is then a slice of that text.
import { CodecError, malformed } from '../codec-error.ts';
import { allocateMemory } from '../values/memory.ts';
import { headSize, isString, payloadSize } from './tokens.ts';

/** A decoded string may keep its whole stretch alive, so stretches stay short. */
const STRETCH_BYTES = 1024;
/** A longer string is decoded by itself. */
export const SHORT_TEXT_BYTES = 512;
/** A stretch ends before this many bytes without a string. */
const GAP_BYTES = 128;
/** Up to here, a loop copies sooner than a view is made. */
const FEW_BYTES = 128;

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const stretch = allocateMemory(STRETCH_BYTES);

export function readText(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch (cause) {
    if (cause instanceof TypeError && bytes.length < 2 ** 29 - 24) throw malformed('a string is not UTF-8', { cause });
    throw new CodecError('TOO_LARGE', `${bytes.length} bytes are more than a string can hold`, { cause });
  }
}

export function readLongText(bytes: Uint8Array, start: number, end: number): string {
  // Browsers refuse to decode shared memory.
  return readText(bytes.buffer instanceof ArrayBuffer ? bytes.subarray(start, end) : bytes.slice(start, end));
}

function copyFew(view: DataView, start: number, end: number): void {
  const copy = stretch.view;
  let at = start;
  for (; at + 4 <= end; at += 4) copy.setInt32(at - start, view.getInt32(at, true), true);
  for (; at < end; at++) copy.setUint8(at - start, view.getUint8(at));
}

/**
 * Copies a stretch that starts with the `size` bytes of a string and ends with another string. The copy is good until
 * the next call. A blank head parts any two strings, so it is valid UTF-8 only if each of them is.
 */
export function blankedStretch(
  bytes: Uint8Array,
  view: DataView,
  start: number,
  size: number,
  end: number,
): Uint8Array {
  const limit = Math.min(end, start + STRETCH_BYTES);
  const { bytes: copy, view: words } = stretch;
  if (limit - start > FEW_BYTES) copy.set(bytes.subarray(start, limit));
  else copyFew(view, start, limit);
  let textEnd = start + size;
  for (let at = textEnd; at < limit; ) {
    const format = bytes[at];
    if (format >> 5 === 5) {
      copy[at - start] = 0;
      at += format - 0x9f;
      if (at <= limit) textEnd = at;
    } else if (format >> 5 !== 6) {
      copy[at++ - start] = 0;
    } else {
      const body = at + headSize(format);
      if (body > limit) break;
      const next = body + payloadSize(view, at, format);
      const string = isString(format);
      if (next > limit || (string ? next - body > SHORT_TEXT_BYTES : next - textEnd > GAP_BYTES)) break;
      const blankEnd = string ? body : next;
      for (; at + 4 <= blankEnd; at += 4) words.setInt32(at - start, 0);
      while (at < blankEnd) copy[at++ - start] = 0;
      at = next;
      if (string) textEnd = next;
    }
  }
  return stretch.before(textEnd - start);
}

/** By how much the bytes of valid UTF-8 outnumber its UTF-16 units. */
export function surplusBytes(view: DataView, start: number, end: number): number {
  let surplus = 0;
  let at = start;
  while (at + 4 <= end && (view.getInt32(at) & 0x80808080) === 0) at += 4;
  for (; at < end; at++) {
    const byte = view.getUint8(at);
    if (byte >= 0xc0) surplus += byte >= 0xe0 ? 2 : 1;
  }
  return surplus;
}
