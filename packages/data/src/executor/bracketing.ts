/**
 * The reduction is one binary tree over the partition numbers: blocks of 1, 2, 4… that start at a multiple of their
 * width, cut off at the partition count. A member combines two spans only if they are siblings in that tree, and passes
 * the rest on. So who holds which partition decides where a pair is combined, but never which pair.
 */
import type { Span } from '../batches.ts';
import type { Packed } from '../packing.ts';

export type Combine = (left: Packed, right: Packed) => Packed;

/** Puts a span in its place among the ascending `spans`, combined with as many neighbours as the tree allows. */
export function addSpan(spans: Span[], span: Span, total: number, combine: Combine): void {
  let to = spans.length;
  while (to > 0 && spans[to - 1].start > span.start) to--;
  let from = to;
  let merged = span;
  for (;;) {
    if (from > 0 && areSiblings(spans[from - 1], merged, total)) merged = join(spans[--from], merged, combine);
    else if (to < spans.length && areSiblings(merged, spans[to], total)) merged = join(merged, spans[to++], combine);
    else break;
  }
  if (from === spans.length) spans.push(merged);
  else spans.splice(from, to - from, merged);
}

/** Combines all that can be, whatever order the spans came in. All the partitions together give one span. */
export function mergeSpans(spans: Span[], total: number, combine: Combine): Span[] {
  if (spans.length < 2) return spans;
  if (spans.some((span, at) => at > 0 && span.start < spans[at - 1].start)) spans.sort((a, b) => a.start - b.start);
  const merged: Span[] = [];
  for (const span of spans) addSpan(merged, span, total, combine);
  return merged;
}

function join(left: Span, right: Span, combine: Combine): Span {
  return { start: left.start, end: right.end, value: combine(left.value, right.value) };
}

function areSiblings(left: Span, right: Span, total: number): boolean {
  const width = 2 * (left.end - left.start);
  return left.end === right.start && left.start % width === 0 && right.end === Math.min(left.start + width, total);
}
