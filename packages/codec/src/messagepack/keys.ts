// Keys repeat from object to object. One that is known by its bytes needs no decoding, and its shape already says that
// it is no duplicate.
import { HASH_BITS, type Shape, shapesByHash } from '../values/shapes.ts';

/** The last four bytes of a key, or as many as it has. */
function lastWord(view: DataView, start: number, size: number): number {
  if (size >= 4) return view.getInt32(start + size - 4, true);
  return size === 1 ? view.getUint8(start) : view.getUint16(start + size - 2, true) | (view.getUint8(start) << 16);
}

function isAt({ wireSize, wireWords }: Shape, view: DataView, at: number, end: number): boolean {
  if (wireSize > end - at) return false;
  const last = (wireSize - 1) >> 2;
  for (let i = 0; i < last; i++) if (view.getInt32(at + 4 * i, true) !== wireWords[i]) return false;
  return lastWord(view, at, wireSize) === wireWords[last];
}

function slotOf(parent: Shape, view: DataView, start: number, size: number): number {
  const middle = size < 8 ? 0 : view.getInt32(start + (size >> 1) - 2, true);
  const hash = Math.imul(lastWord(view, start, size) ^ size, 0x85ebca6b) + Math.imul(middle, 0xc2b2ae35) + parent.id;
  return Math.imul(hash, 0x9e3779b1) >>> (32 - HASH_BITS);
}

/** The child of `parent` whose key starts at `at`, if it is known. */
export function knownKey(parent: Shape, view: DataView, at: number, end: number): Shape | undefined {
  const recent = parent.recentChild;
  return recent !== undefined && isAt(recent, view, at, end) ? recent : hashedKey(parent, view, at, end);
}

function hashedKey(parent: Shape, view: DataView, at: number, end: number): Shape | undefined {
  if (end - at < 2) return undefined;
  const format = view.getUint8(at);
  const size = format === 0xd9 ? 2 + view.getUint8(at + 1) : 1 + (format & 31);
  if (size > end - at) return undefined;
  const guess = shapesByHash[slotOf(parent, view, at, size)];
  if (guess === undefined || guess.parent !== parent || !isAt(guess, view, at, end)) return undefined;
  parent.recentChild = guess;
  return guess;
}

/** Notes the bytes, head included, that the last key of `shape` was just decoded from. */
export function learnKey(parent: Shape, shape: Shape, view: DataView, start: number, end: number): void {
  const size = end - start;
  const words = new Int32Array((size + 3) >> 2);
  for (let i = 0; i < words.length - 1; i++) words[i] = view.getInt32(start + 4 * i, true);
  words[words.length - 1] = lastWord(view, start, size);
  shape.wireSize = size;
  shape.wireWords = words;
  shapesByHash[slotOf(parent, view, start, size)] = shape;
}
