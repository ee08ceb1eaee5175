/**
 * The agreement combines small values, and the result comes back down its trees, so all get the same bits. A large array
 * takes a pipeline at once. The agreement goes on beside it, and no member ends its call before the verdict has come.
 */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import { NO_BYTES } from '../transport/frame.ts';
import { allocate } from '../values/allocate.ts';
import { elementBytes } from '../values/arrays.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { combinerOf, isEncoded, type Operand } from '../values/operand.ts';
import { Subtotal } from './agreement.ts';
import { evenShare } from './even-shares.ts';
import { type Cut, deal, evenCut, PipelineRun } from './pipeline.ts';
import { scheduleFor } from './reduce.ts';
import { relay, spread } from './transfer.ts';

/** The result is in `output`, unless it is encoded. For a reduceScatter, only this member's share of it need be. */
export function* reduceToAll(
  lane: StepLane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand,
  output: Uint8Array,
  pattern: 'allReduce' | 'reduceScatter' = 'allReduce',
): Steps<Operand> {
  const { type } = own;
  const tree = routes.meetingForest;
  const run = new PipelineRun(lane);
  const schedule = scheduleFor(routes, pattern, own);
  const subtotal = new Subtotal(lane, tree, reducer, own, !schedule, schedule ? undefined : output);
  if (schedule) {
    const inShares = schedule.shape === 'shares';
    const cut = inShares ? cutInShares(type, lane.size, schedule.segmentBytes) : evenCut(schedule);
    const reduction = { input: own.bytes, output, combine: combinerOf(reducer, type) };
    yield* subtotal.climb(() => run.reduce(reduction, schedule, cut, !inShares));
    yield* spread(lane, tree.parent, tree.children, NO_BYTES);
    return { type, bytes: output };
  }

  yield* subtotal.climb();
  let bytes = subtotal.bytes as Uint8Array;
  if (tree.parent < 0) {
    yield* spread(lane, tree.parent, tree.children, bytes);
  } else {
    lane.receive(tree.parent, (_, total) => {
      bytes = isEncoded(type) ? allocate(total) : output;
      return relay(lane, tree.children, 0, bytes);
    });
    yield;
  }
  if (isEncoded(type)) return { type, bytes };
  if (bytes !== output) copyBytes(output, 0, bytes);
  return { type, bytes: output };
}

function cutInShares(type: number, size: number, segmentBytes: number): Cut {
  return (bytes) =>
    Array.from({ length: size }, (_, rank) => deal([shareOfBytes(bytes, type, size, rank)], 1, segmentBytes)[0]);
}

export function shareOfBytes(bytes: Uint8Array, type: number, size: number, rank: number): Uint8Array {
  const unit = elementBytes(type);
  return bytes.subarray(...evenShare(bytes.length / unit, size, rank, unit));
}
