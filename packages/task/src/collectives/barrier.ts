/** A signal goes up the tree and comes down again. Two members just swap signals. */
import { acceptSignal, type Lane, type Steps } from '../lanes/lane.ts';
import type { Tree } from '../topology/tree.ts';
import { NO_BYTES } from '../transport/pipe.ts';
import { spread } from './transfer.ts';

export function* meet(lane: Lane, { parent, children }: Tree): Steps<void> {
  if (lane.size === 2) {
    lane.send(1 - lane.rank, 0, NO_BYTES);
    lane.receive(1 - lane.rank, acceptSignal);
    return;
  }
  for (const child of children) lane.receive(child, acceptSignal);
  yield;
  if (parent >= 0) lane.send(parent, 0, NO_BYTES);
  yield* spread(lane, parent, children, NO_BYTES);
}
