import { malformed } from '../codec-error.ts';

/** The data of a MessagePack timestamp, in the shortest of its three layouts. */
export function timestampFromDate(date: Date): Uint8Array {
  const seconds = Math.floor(date.getTime() / 1000);
  const nanos = (date.getTime() - seconds * 1000) * 1e6;
  const high = Math.floor(seconds / 2 ** 32);
  let words = [nanos, high, seconds];
  if (high >= 0 && high < 4) words = nanos === 0 && high === 0 ? [seconds] : [nanos * 4 + high, seconds];
  const data = new Uint8Array(words.length * 4);
  for (let i = 0; i < data.length; i++) data[i] = words[i >> 2] >>> (24 - 8 * (i & 3));
  return data;
}

export function uint32At(bytes: Uint8Array, at: number): number {
  return ((bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3]) >>> 0;
}

/** Rounds down to the millisecond. Undefined for a time that no Date can hold. */
export function dateFromTimestamp(data: Uint8Array): Date | undefined {
  let seconds = uint32At(data, data.length - 4);
  let nanos = 0;
  if (data.length === 8) {
    nanos = uint32At(data, 0) >>> 2;
    seconds += (data[3] & 3) * 2 ** 32;
  } else if (data.length === 12) {
    nanos = uint32At(data, 0);
    seconds += (uint32At(data, 4) | 0) * 2 ** 32;
  } else if (data.length !== 4) {
    throw malformed(`a timestamp of ${data.length} bytes`);
  }
  if (nanos > 999_999_999) throw malformed(`a timestamp with ${nanos} nanoseconds`);
  const date = new Date(seconds * 1000 + Math.floor(nanos / 1e6));
  return Number.isNaN(date.getTime()) ? undefined : date;
}
