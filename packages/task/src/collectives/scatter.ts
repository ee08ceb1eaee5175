/** Each child gets the shares of its whole subtree, parents first, and forwards them as they arrive. */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Tree } from '../topology/tree.ts';
import type { NumericArray } from '../values/element-types.ts';
import type { Payload } from '../values/payload.ts';
import { NOBODY, receivePayload, sendPayload } from './transfer.ts';

export function sendScatter(lane: StepLane, tree: Tree, sharesByRank: readonly Payload[]): void {
  for (const child of tree.children) {
    for (const rank of tree.subtree(child)) sendPayload(lane, child, sharesByRank[rank]);
  }
}

export function* receiveScatter(lane: StepLane, tree: Tree, into?: NumericArray): Steps<Payload> {
  const own = receivePayload(lane, tree.parent, NOBODY, into);
  for (const child of tree.children) {
    for (const _ of tree.subtree(child)) {
      yield;
      receivePayload(lane, tree.parent, [child]);
    }
  }
  return own;
}
