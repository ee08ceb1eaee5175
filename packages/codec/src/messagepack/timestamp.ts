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

/** Rounds down to the millisecond. Undefined for a time that no Date can hold. */
export function dateFromTimestamp(view: DataView, at: number, size: number): Date | undefined {
  if (size !== 4 && size !== 8 && size !== 12) throw malformed(`a timestamp of ${size} bytes`);
  let seconds = view.getUint32(at + size - 4);
  let nanos = 0;
  if (size === 8) {
    nanos = view.getUint32(at) >>> 2;
    seconds += (view.getUint8(at + 3) & 3) * 2 ** 32;
  } else if (size === 12) {
    nanos = view.getUint32(at);
    seconds += view.getInt32(at + 4) * 2 ** 32;
  }
  if (nanos > 999_999_999) throw malformed(`a timestamp with ${nanos} nanoseconds`);
  const date = new Date(seconds * 1000 + Math.floor(nanos / 1e6));
  return Number.isNaN(date.getTime()) ? undefined : date;
}
