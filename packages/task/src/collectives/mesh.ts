/**
 * Large arrays among a few members of one host. Each sends every other member that member's share, combines its own
 * in a fixed order, and for an allReduce sends the result to all. That moves the same bytes as a ring, in two steps.
 */
import type { Lane, Steps } from '../lanes/lane.ts';
import type { Routes } from '../topology/routes.ts';
import { combineAndRelay, type Reduction, type Shares } from './ring.ts';
import { NOBODY } from './transfer.ts';

/** Every pair needs a pipe, and each pipe its memory. */
const MAX_MESH_SIZE = 8;

export function fitsMesh(lane: Lane, routes: Routes): boolean {
  return lane.size <= MAX_MESH_SIZE && routes.topology === 'auto' && !routes.spansHosts;
}

/** `shares` are by rank. With `spreads` every member ends with all of them. */
export function* reduceInMesh(
  lane: Lane,
  { input, output, combine }: Reduction,
  shares: Shares,
  spreads: boolean,
): Steps<void> {
  const { rank, size } = lane;
  const peers = Array.from({ length: size - 1 }, (_, index) => (rank + 1 + index) % size);
  for (const peer of peers) lane.send(peer, 0, input.subarray(...shares(peer)));
  const result = output.subarray(...shares(rank));
  let subtotal = input.subarray(...shares(rank));
  // Last first, since the member before this one sent here first.
  for (const peer of peers.toReversed()) {
    const relayTo = spreads && peer === peers[0] ? peers : NOBODY;
    lane.receive(peer, () => combineAndRelay(lane, relayTo, { input: subtotal, output: result, combine }));
    yield;
    subtotal = result;
  }
  if (!spreads) return;
  for (const peer of peers) lane.receive(peer, () => ({ target: output.subarray(...shares(peer)) }));
  yield;
}
