/** A signal goes up each tree, among their roots, and down again. */
import { acceptSignal, type StepLane, type Steps } from '../lanes/steps.ts';
import type { Tree } from '../topology/tree.ts';
import { NO_BYTES } from '../transport/frame.ts';

export function* meet(lane: StepLane, { parent, children, roots }: Tree): Steps<void> {
  for (const child of children) lane.receive(child, acceptSignal);
  yield;
  for (const other of parent >= 0 ? [parent] : roots) {
    if (other === lane.rank) continue;
    lane.send(other, 0, NO_BYTES);
    lane.receive(other, acceptSignal);
  }
  yield;
  for (const child of children) lane.send(child, 0, NO_BYTES);
}
