import { CodecError, malformed } from '../codec-error.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function readText(bytes: Uint8Array, start: number, end: number): string {
  try {
    return utf8.decode(bytes.subarray(start, end));
  } catch (cause) {
    if (cause instanceof TypeError && end - start < 2 ** 29 - 24) throw malformed('a string is not UTF-8', { cause });
    throw new CodecError('TOO_LARGE', `${end - start} bytes are more than a string can hold`, { cause });
  }
}

export const SHORT_TEXT_BYTES = 31;
const RECENT_SLOTS = 4096;
const recent: string[] = new Array(RECENT_SLOTS).fill('');

/** Keys and short values repeat from message to message, and finding one again is far cheaper than decoding it. */
export function readShortText(bytes: Uint8Array, start: number, end: number): string {
  const length = end - start;
  let hash = length;
  for (let i = start; i < end; i++) hash = (Math.imul(hash, 31) + bytes[i]) | 0;
  const slot = hash & (RECENT_SLOTS - 1);
  const known = recent[slot];
  if (known.length === length) {
    let i = 0;
    while (i < length && known.charCodeAt(i) === bytes[start + i]) i++;
    if (i === length) return known;
  }
  const text = readText(bytes, start, end);
  // Only in ASCII are bytes and code units the same, as the comparison above assumes.
  if (text.length === length) recent[slot] = text;
  return text;
}
