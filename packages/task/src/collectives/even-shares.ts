import type { NumericArray } from '../values/element-types.ts';

/** Even shares, the first ones one element larger. */
export function evenShare(length: number, count: number, index: number, unit = 1): [start: number, end: number] {
  const larger = length % count;
  const least = (length - larger) / count;
  const start = index * least + Math.min(index, larger);
  return [start * unit, (start + least + (index < larger ? 1 : 0)) * unit];
}

export function shareOf(array: NumericArray, count: number, index: number): NumericArray {
  const share = evenShare(array.length, count, index);
  return array.subarray(share[0], share[1]);
}
