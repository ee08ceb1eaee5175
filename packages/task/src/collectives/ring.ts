/**
 * Pipelines for large arrays. The array is cut into one share per member. Each share goes once round the ring,
 * gathering everyone's contribution, and ends at its owner; for an allReduce it then goes round again, finished.
 * Each link carries (n - 1) / n of the array per lap, which is the least possible.
 *
 * Working in place is safe: a finished segment reaches a member only after its own part in that segment has left.
 */
import type { Sink, StepLane, Steps } from '../lanes/steps.ts';
import type { Combine } from '../reducers/combine.ts';
import { elementBytes } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { part } from '../values/operand.ts';
import { NOBODY, relay } from './transfer.ts';

export interface Reduction {
  readonly input: Uint8Array;
  /** As long as `input`, and possibly the same memory. */
  readonly output: Uint8Array;
  readonly combine: Combine;
}

/** The byte range of the share that belongs to a position in the ring. */
export type Shares = (position: number) => readonly [start: number, end: number];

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

export function evenShares(array: Uint8Array, type: number, count: number): Shares {
  const unit = elementBytes(type);
  return (index) => evenShare(array.length / unit, count, index, unit);
}

/** A sink that combines what arrives with `input`, keeps that in `output`, and forwards it. */
export function combineAndRelay(
  lane: StepLane,
  relayTo: readonly number[],
  { input, output, combine }: Reduction,
): Sink {
  for (const to of relayTo) lane.open(to, 0, output.length);
  return {
    segment(bytes, start): void {
      const end = start + bytes.length;
      const combined = part(output, start, end);
      combine(combined, bytes, part(input, start, end));
      for (const to of relayTo) lane.write(to, combined);
    },
  };
}

export function* reduceRound(
  lane: StepLane,
  ring: readonly number[],
  { input, output, combine }: Reduction,
  shares: Shares,
  laps: 1 | 2,
): Steps<void> {
  const size = ring.length;
  const position = ring.indexOf(lane.rank);
  const left = ring[(position + size - 1) % size];
  const right = [ring[(position + 1) % size]];
  const shareAt = (step: number): readonly [number, number] => shares((position + 2 * size - step - 1) % size);
  const steps = laps * (size - 1);

  lane.send(right[0], 0, input.subarray(...shareAt(0)));
  for (let step = 1; step <= steps; step++) {
    const share = shareAt(step);
    const relayTo = step < steps ? right : NOBODY;
    const target = output.subarray(...share);
    lane.receive(left, () =>
      step < size
        ? combineAndRelay(lane, relayTo, { input: input.subarray(...share), output: target, combine })
        : relay(lane, relayTo, 0, target),
    );
    yield;
  }
}

/** Reduces along `chain` into the `output` of its first member. Each link carries the array once. */
export function* reduceAlong(lane: StepLane, chain: readonly number[], reduction: Reduction): Steps<void> {
  const position = chain.indexOf(lane.rank);
  const onward = position > 0 ? [chain[position - 1]] : NOBODY;
  if (position === chain.length - 1) {
    for (const to of onward) lane.send(to, 0, reduction.input);
    return;
  }
  lane.receive(chain[position + 1], () => combineAndRelay(lane, onward, reduction));
  yield;
}
