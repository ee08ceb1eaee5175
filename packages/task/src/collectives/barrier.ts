/** A signal goes up the tree and comes down again. */
import { acceptSignal, type StepLane, type Steps } from '../lanes/steps.ts';
import type { Tree } from '../topology/tree.ts';
import { NO_BYTES } from '../transport/frame.ts';
import { spread } from './transfer.ts';

export function* meet(lane: StepLane, { parent, children }: Tree): Steps<void> {
  for (const child of children) lane.receive(child, acceptSignal);
  yield;
  if (parent >= 0) lane.send(parent, 0, NO_BYTES);
  yield* spread(lane, parent, children, NO_BYTES);
}
