/**
 * The agreement combines small values, and the root's result comes back down the tree, so all get the same bits.
 * Large arrays go twice round a ring.
 * Where hosts have several members, each host first combines its own, and only one member per host joins the ring.
 */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import { NO_BYTES } from '../transport/frame.ts';
import { allocate } from '../values/allocate.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { combinerOf, isEncoded, type Operand } from '../values/operand.ts';
import { Subtotal } from './agreement.ts';
import { evenShares, type Reduction, reduceAlong, reduceRound } from './ring.ts';
import { neighboursIn, relay, spread } from './transfer.ts';

/** Returns the reduced bytes, which are `output` unless they are encoded, or undefined if they are too many. */
export function* agreeAmongAll(
  lane: StepLane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand,
  output: Uint8Array,
): Steps<Uint8Array | undefined> {
  const { tree } = routes;
  const subtotal = new Subtotal(lane, tree, reducer, own, routes.pipelineBytes, output);
  yield* subtotal.climb();
  if (tree.parent < 0 || !subtotal.bytes) {
    yield* spread(lane, tree.parent, tree.children, subtotal.bytes ?? NO_BYTES);
  } else {
    lane.receive(tree.parent, (_, total) => {
      subtotal.bytes = isEncoded(own.type) ? allocate(total) : output;
      return relay(lane, tree.children, 0, subtotal.bytes);
    });
    yield;
  }
  if (!subtotal.bytes || subtotal.bytes === output || isEncoded(own.type)) return subtotal.bytes;
  copyBytes(output, 0, subtotal.bytes);
  return output;
}

export function* reduceToAll(
  lane: StepLane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand,
  output: Uint8Array,
): Steps<Operand> {
  const { type } = own;
  const small = yield* agreeAmongAll(lane, routes, reducer, own, output);
  if (small) return { type, bytes: small };

  const reduction = { input: own.bytes, output, combine: combinerOf(reducer, type) };
  if (!routes.spansHosts) {
    yield* lapTwice(lane, routes.tour, reduction, type);
    return { type, bytes: output };
  }
  const host = routes.hosts.find((ranks) => ranks.includes(lane.rank)) as readonly number[];
  yield* reduceAlong(lane, host, reduction);
  if (host[0] === lane.rank) {
    const leaders = routes.hosts.map((ranks) => ranks[0]);
    yield* lapTwice(lane, leaders, host.length > 1 ? { ...reduction, input: output } : reduction, type);
  }
  const { previous, next } = neighboursIn(host, lane.rank);
  yield* spread(lane, previous, next, output);
  return { type, bytes: output };
}

function lapTwice(lane: StepLane, ring: readonly number[], reduction: Reduction, type: number): Steps<void> {
  return reduceRound(lane, ring, reduction, evenShares(reduction.output, type, ring.length), 2);
}
