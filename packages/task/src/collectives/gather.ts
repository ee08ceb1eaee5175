/** Each member sends its parent its own value and then those of its subtree, forwarding them as they arrive. */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Tree } from '../topology/tree.ts';
import type { Payload } from '../values/payload.ts';
import { receivePayload, sendPayload } from './transfer.ts';

/** Returns, by rank, the values from below this member. */
export function* sendGather(lane: StepLane, tree: Tree, own: Payload): Steps<Payload[]> {
  const payloads: Payload[] = [];
  sendPayload(lane, tree.parent, own);
  for (const child of tree.children) {
    for (const rank of tree.subtree(child)) {
      payloads[rank] = receivePayload(lane, child, [tree.parent]);
      yield;
    }
  }
  return payloads;
}

/** The root has nothing to keep in order, so it takes one value from every child at a time. */
export function* receiveGather(lane: StepLane, tree: Tree): Steps<Payload[]> {
  const payloads: Payload[] = [];
  for (let index = 0, missing = lane.size - 1; missing > 0; index++) {
    for (const child of tree.children) {
      const rank = tree.subtree(child)[index];
      if (rank === undefined) continue;
      payloads[rank] = receivePayload(lane, child);
      missing--;
    }
    yield;
  }
  return payloads;
}
