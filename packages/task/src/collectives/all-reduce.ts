/**
 * The agreement combines small values, and the root's result comes back down the tree, unless partners swap.
 * Either way all get the same bits. Large arrays go twice round a ring, or through a mesh among a few neighbours.
 * Where hosts have several members, each host first combines its own, and only one member per host joins the ring.
 */
import type { Lane, Steps } from '../lanes/lane.ts';
import type { Routes } from '../topology/routes.ts';
import { NO_BYTES } from '../transport/pipe.ts';
import { allocate } from '../values/allocate.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { BIGINT, combinerOf, type Operand } from '../values/operand.ts';
import { Subtotal } from './agreement.ts';
import { fitsMesh, reduceInMesh } from './mesh.ts';
import { evenShares, type Reduction, reduceAlong, reduceRound } from './ring.ts';
import { neighboursIn, relay, spread } from './transfer.ts';

/** The array takes the mesh a block at a time, so that a share stays in cache while it is combined and sent on. */
const MESH_SHARE_BYTES = 256 * 1024;

/** Returns the reduced bytes, which are `output` unless they are a bigint's, or undefined if they are too many. */
export function* agreeAmongAll(
  lane: Lane,
  routes: Routes,
  reducer: NamedReducer,
  own: Operand,
  output: Uint8Array,
): Steps<Uint8Array | undefined> {
  const { tree } = routes;
  const announceFrom = lane.size === 1 ? Number.POSITIVE_INFINITY : routes.pipelineBytes;
  const subtotal = new Subtotal(lane, tree, reducer, own, announceFrom, output);
  const isPowerOfTwo = (lane.size & (lane.size - 1)) === 0;
  if (lane.size === 2 || (isPowerOfTwo && fitsMesh(lane, routes))) {
    yield* subtotal.swap();
    // The output may be the input, which must not change while it is still being sent.
    if (subtotal.bytes && subtotal.bytes !== output) yield* lane.flush();
  } else {
    yield* subtotal.climb();
    if (tree.parent < 0 || !subtotal.bytes) {
      yield* spread(lane, tree.parent, tree.children, subtotal.bytes ?? NO_BYTES);
    } else {
      lane.receive(tree.parent, (_, total) => {
        subtotal.bytes = own.type === BIGINT ? allocate(total) : output;
        return relay(lane, tree.children, 0, subtotal.bytes);
      });
      yield;
    }
  }
  if (!subtotal.bytes || subtotal.bytes === output || own.type === BIGINT) return subtotal.bytes;
  copyBytes(output, 0, subtotal.bytes);
  return output;
}

export function* reduceToAll(
  lane: Lane,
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
    yield* fitsMesh(lane, routes) ? meshInBlocks(lane, reduction, type) : lapTwice(lane, routes.tour, reduction, type);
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

function* meshInBlocks(lane: Lane, reduction: Reduction, type: number): Steps<void> {
  const blockBytes = lane.size * MESH_SHARE_BYTES;
  for (let start = 0; start < reduction.output.length; start += blockBytes) {
    const input = reduction.input.subarray(start, start + blockBytes);
    const output = reduction.output.subarray(start, start + blockBytes);
    yield* reduceInMesh(lane, { ...reduction, input, output }, evenShares(output, type, lane.size), true);
  }
}

function lapTwice(lane: Lane, ring: readonly number[], reduction: Reduction, type: number): Steps<void> {
  return reduceRound(lane, ring, reduction, evenShares(reduction.output, type, ring.length), 2);
}
