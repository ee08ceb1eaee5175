/**
 * The reduction is one binary tree over the partition numbers: blocks of 1, 2, 4… that start at a multiple of their
 * width, cut off at the partition count. A member combines two partial results only if they are siblings in that tree, and passes
 * the rest on. So who holds which partition decides where a pair is combined, but never which pair.
 */
import type { PartialResult } from '../protocol.ts';
import type { Packed } from '../values.ts';

export type Combine = (left: Packed, right: Packed) => Packed;

/** Puts a partial result in its place among the ascending `partials`, combined with as many neighbours as the tree allows. */
export function addPartial(partials: PartialResult[], partial: PartialResult, total: number, combine: Combine): void {
  let to = partials.length;
  while (to > 0 && partials[to - 1].start > partial.start) to--;
  let from = to;
  let merged = partial;
  for (;;) {
    if (from > 0 && areSiblings(partials[from - 1], merged, total)) merged = join(partials[--from], merged, combine);
    else if (to < partials.length && areSiblings(merged, partials[to], total))
      merged = join(merged, partials[to++], combine);
    else break;
  }
  if (from === partials.length) partials.push(merged);
  else partials.splice(from, to - from, merged);
}

/** Combines all that can be, whatever order the partials came in. All the partitions together give one result. */
export function mergePartials(partials: PartialResult[], total: number, combine: Combine): PartialResult[] {
  if (partials.length < 2) return partials;
  if (partials.some((partial, at) => at > 0 && partial.start < partials[at - 1].start))
    partials.sort((a, b) => a.start - b.start);
  const merged: PartialResult[] = [];
  for (const partial of partials) addPartial(merged, partial, total, combine);
  return merged;
}

function join(left: PartialResult, right: PartialResult, combine: Combine): PartialResult {
  return { start: left.start, end: right.end, value: combine(left.value, right.value) };
}

function areSiblings(left: PartialResult, right: PartialResult, total: number): boolean {
  const width = 2 * (left.end - left.start);
  return left.end === right.start && left.start % width === 0 && right.end === Math.min(left.start + width, total);
}
