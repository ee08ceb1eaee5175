/** A small array is reduced whole, and each member keeps its share. A large one goes once round the ring. */
import type { Lane, Steps } from '../lanes/lane.ts';
import type { Routes } from '../topology/routes.ts';
import { elementBytes } from '../values/arrays.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { combinerOf, type Operand } from '../values/operand.ts';
import { agreeAmongAll } from './all-reduce.ts';
import { evenShare, reduceRound } from './ring.ts';

export function shareOf({ type, bytes }: Operand, size: number, rank: number): [start: number, end: number] {
  const unit = elementBytes(type);
  return evenShare(bytes.length / unit, size, rank, unit);
}

/** `work` is as long as the input, and may be it. Returns this member's share, as a view of `work`. */
export function* reduceToShares(
  lane: Lane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand,
  work: Uint8Array,
): Steps<Uint8Array> {
  const { rank, size } = lane;
  if (!(yield* agreeAmongAll(lane, routes, reducer, own, work))) {
    const ring = routes.tour;
    const reduction = { input: own.bytes, output: work, combine: combinerOf(reducer, own.type) };
    yield* reduceRound(lane, ring, reduction, (position) => shareOf(own, size, ring[position]), 1);
  }
  return work.subarray(...shareOf(own, size, rank));
}
