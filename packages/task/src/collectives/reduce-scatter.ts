/** A small array is reduced whole, and each member keeps its share. A large one takes the ring once. */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { combinerOf, type Operand } from '../values/operand.ts';
import { agreeAmongAll } from './all-reduce.ts';
import { evenShares, reduceRound } from './ring.ts';

/** `work` is as long as the input, and may be it. Returns this member's share, as a view of `work`. */
export function* reduceToShares(
  lane: StepLane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand,
  work: Uint8Array,
): Steps<Uint8Array> {
  const shares = evenShares(work, own.type, lane.size);
  if (!(yield* agreeAmongAll(lane, routes, reducer, own, work))) {
    const ring = routes.tour;
    const reduction = { input: own.bytes, output: work, combine: combinerOf(reducer, own.type) };
    yield* reduceRound(lane, ring, reduction, (position) => shares(ring[position]), 1);
  }
  return work.subarray(...shares(lane.rank));
}
