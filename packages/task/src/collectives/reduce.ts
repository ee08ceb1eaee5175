/** The agreement combines small values. A large array goes up a pipeline beside it, without waiting for its verdict. */
import { acceptSignal, type StepLane, type Steps } from '../lanes/steps.ts';
import type { Pattern, Schedule } from '../topology/planner.ts';
import type { Routes } from '../topology/routes.ts';
import { allocate } from '../values/allocate.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { combinerOf, isArrayType, type Operand } from '../values/operand.ts';
import { Subtotal } from './agreement.ts';
import { evenCut, PipelineRun } from './pipeline.ts';

export function scheduleFor(routes: Routes, pattern: Pattern, { type, bytes }: Operand): Schedule | undefined {
  return isArrayType(type) ? routes.planner.choose(pattern, bytes.length) : undefined;
}

/** `spare` says that `own` is a private copy, and so may be combined in. */
export function* sendReduce(
  lane: StepLane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand,
  spare: boolean,
): Steps<void> {
  const { type, bytes: input } = own;
  const run = new PipelineRun(lane);
  const schedule = scheduleFor(routes, 'rooted', own);
  const subtotal = new Subtotal(lane, routes.tree, reducer, own, !schedule, spare ? input : undefined);
  yield* subtotal.climb(() => {
    if (!schedule) return;
    const isLeaf = schedule.stripes.every(({ up }) => up.children.length === 0);
    const output = spare || isLeaf ? input : allocate(input.length);
    run.reduce({ input, output, combine: combinerOf(reducer, type) }, schedule, evenCut(schedule), false);
  });
  if (!subtotal.isMixed) return;
  // Its children may send more or fewer messages than it would read, so it goes no further: the root breaks the group.
  lane.receive(routes.tree.parent, acceptSignal);
  yield;
}

export function* receiveReduce(
  lane: StepLane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand | undefined,
  place: (type: number, byteLength: number) => Uint8Array,
): Steps<Operand> {
  const run = new PipelineRun(lane);
  const start = (type: number, byteLength: number): Operand => {
    const schedule = routes.planner.choose('rooted', byteLength) as Schedule;
    const output = place(type, byteLength);
    run.reduce({ input: own?.bytes, output, combine: combinerOf(reducer, type) }, schedule, evenCut(schedule), false);
    return { type, bytes: output };
  };
  const result = own && scheduleFor(routes, 'rooted', own) && start(own.type, own.bytes.length);
  const subtotal = new Subtotal(lane, routes.tree, reducer, own, !result, place);
  yield* subtotal.climb();
  const { type, bytes, byteLength } = subtotal;
  // A root that adds nothing learns the shape only now.
  return result ?? (bytes ? { type, bytes } : start(type, byteLength));
}
