/** Each child gets the shares of its whole subtree, parents first, and forwards them as they arrive. */
import type { Lane, Steps } from '../lanes/lane.ts';
import type { Tree } from '../topology/tree.ts';
import type { NumericArray } from '../values/element-types.ts';
import type { Payload } from '../values/payload.ts';
import { NOBODY, receivePayload, sendPayload } from './transfer.ts';

export function sendScatter(lane: Lane, tree: Tree, sharesByRank: readonly Payload[]): void {
  for (const child of tree.children) {
    for (const rank of tree.subtree(child)) sendPayload(lane, child, sharesByRank[rank]);
  }
}

export function* receiveScatter(lane: Lane, tree: Tree, into?: NumericArray): Steps<Payload> {
  const own = receivePayload(lane, tree.parent, NOBODY, into);
  for (const child of tree.children) {
    for (const _ of tree.subtree(child)) {
      yield;
      receivePayload(lane, tree.parent, [child]);
    }
  }
  return own;
}
