/**
 * Prefix reductions, in which a member hears only from lower ranks. Small values go by recursive doubling (Hillis and
 * Steele): after the step at distance d, a member has combined the 2d ranks up to its own. Large arrays flow down the
 * chain of ranks. In both, a member's first message is from the rank before it, so members that chose differently
 * because their shapes differ find that out.
 */
import type { StepLane, Steps } from '../lanes/steps.ts';
import { allocate } from '../values/allocate.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { sliceOf } from '../values/memory.ts';
import { combineEncoded, combinerOf, describeShape, isEncoded, type Operand } from '../values/operand.ts';
import { COPY_TO_KEEP, copyPayload, type Payload, toPayload, toValue } from '../values/payload.ts';
import { ShapeMismatch } from './agreement.ts';
import { apply, type Folding } from './fold.ts';
import { receivePayload, sendPayload } from './transfer.ts';

/** How one kind of value travels and combines. Neither changes a value, which may still be on its way out. */
export interface Prefixes<Value> {
  send(to: number, value: Value): void;
  /** The value is whole after the next `yield`. */
  receive(from: number): () => Value;
  combine(left: Value, right: Value): Value;
}

/** An exclusive scan shifts the values up by one rank, and is then an inclusive one among the ranks from 1. */
export function* scanByDoubling<Value>(
  { rank, size }: StepLane,
  prefixes: Prefixes<Value>,
  own: Value,
  exclusive: boolean,
): Steps<Value | undefined> {
  const first = Number(exclusive);
  let partial = own;
  if (exclusive) {
    if (rank + 1 < size) prefixes.send(rank + 1, own);
    if (rank === 0) return undefined;
    const shifted = prefixes.receive(rank - 1);
    yield;
    partial = shifted();
  }
  for (let distance = 1; first + distance < size; distance *= 2) {
    if (rank + distance < size) prefixes.send(rank + distance, partial);
    if (rank - distance < first) continue;
    const lower = prefixes.receive(rank - distance);
    yield;
    partial = prefixes.combine(lower(), partial);
  }
  return partial;
}

export function foldedPrefixes(lane: StepLane, folding: Folding): Prefixes<Payload> {
  const copyOf = (payload: Payload): unknown => toValue(copyPayload(payload), folding.codec);
  return {
    send: (to, payload) => sendPayload(lane, to, payload),
    receive(from): () => Payload {
      const payload = receivePayload(lane, from);
      return () => payload;
    },
    combine: (left, right) => toPayload(apply(folding, copyOf(left), copyOf(right)), folding.codec, COPY_TO_KEEP),
  };
}

export function namedPrefixes(lane: StepLane, reducer: NamedReducer, own: Operand): Prefixes<Uint8Array> {
  const { type } = own;
  return {
    send: (to, bytes) => lane.send(to, type, bytes),
    receive(from): () => Uint8Array {
      let target: Uint8Array;
      lane.receive(from, (tag, total) => {
        requireShape(lane, own, from, tag, total);
        target = allocate(total);
        return { target };
      });
      return () => target;
    },
    combine(left, right): Uint8Array {
      if (isEncoded(type)) return combineEncoded(reducer, type, left, right);
      combinerOf(reducer, type)(left, left, right);
      return left;
    },
  };
}

/** `output` may be the memory of `own`. An exclusive scan leaves it alone at rank 0. */
export function* scanAlongChain(
  lane: StepLane,
  reducer: NamedReducer,
  own: Operand,
  output: Uint8Array,
  exclusive: boolean,
): Steps<Uint8Array | undefined> {
  const { rank } = lane;
  const { type, bytes: input } = own;
  const hasNext = rank + 1 < lane.size;
  if (rank === 0) {
    if (hasNext) lane.send(1, type, input);
    return exclusive ? undefined : input;
  }
  const combine = combinerOf(reducer, type);
  const inclusive = exclusive && hasNext ? allocate(input.length) : output;
  lane.receive(rank - 1, (tag, total) => {
    requireShape(lane, own, rank - 1, tag, total);
    if (hasNext) lane.open(rank + 1, type, total);
    return {
      segment(lower, start): void {
        const end = start + lower.length;
        if (hasNext || !exclusive) combine(sliceOf(inclusive, start, end), lower, sliceOf(input, start, end));
        if (exclusive) copyBytes(output, start, lower);
        if (hasNext) lane.write(rank + 1, sliceOf(inclusive, start, end));
      },
    };
  });
  yield;
  return output;
}

function requireShape(lane: StepLane, { type, bytes }: Operand, from: number, tag: number, total: number): void {
  if (tag === type && (total === bytes.length || isEncoded(type))) return;
  throw new ShapeMismatch(
    new Map([
      [describeShape(tag, total), [from]],
      [describeShape(type, bytes.length), [lane.rank]],
    ]),
  );
}
