/** After the agreement, which already combines small values, a large array flows down a chain that ends at the root. */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import { NO_BYTES } from '../transport/frame.ts';
import { allocate } from '../values/allocate.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { combinerOf, type Operand } from '../values/operand.ts';
import { Subtotal } from './agreement.ts';
import { reduceAlong } from './ring.ts';
import { spread } from './transfer.ts';

/** `spare` says that `own` is a private copy, and so may be combined in. */
export function* sendReduce(
  lane: StepLane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand,
  spare: boolean,
): Steps<void> {
  const { tree } = routes;
  const subtotal = new Subtotal(lane, tree, reducer, own, routes.pipelineBytes, spare ? own.bytes : undefined);
  yield* subtotal.climb();
  if (subtotal.bytes) return;
  yield* spread(lane, tree.parent, tree.children, NO_BYTES);
  const output = spare || routes.tour.at(-1) === lane.rank ? own.bytes : allocate(own.bytes.length);
  yield* reduceAlong(lane, routes.tour, { input: own.bytes, output, combine: combinerOf(reducer, own.type) });
}

export function* receiveReduce(
  lane: StepLane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand | undefined,
  place: (type: number, byteLength: number) => Uint8Array,
): Steps<Operand> {
  const { tree, tour } = routes;
  const subtotal = new Subtotal(lane, tree, reducer, own, routes.pipelineBytes, place);
  yield* subtotal.climb();
  const { type, bytes } = subtotal;
  if (bytes) return { type, bytes };
  yield* spread(lane, tree.parent, tree.children, NO_BYTES);
  const output = place(type, subtotal.byteLength);
  if (own) yield* reduceAlong(lane, tour, { input: own.bytes, output, combine: combinerOf(reducer, type) });
  else lane.receive(tour[1], () => ({ target: output }));
  return { type, bytes: output };
}
