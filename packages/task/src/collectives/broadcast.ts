/**
 * Every broadcast starts down one tree, because only the root knows the size. A small value rides in it. For a large
 * one the tree carries a detour sign, and the value follows a chain, so that no link carries it more than once.
 */
import type { Lane, Steps } from '../lanes/lane.ts';
import type { Routes } from '../topology/routes.ts';
import type { NumericArray } from '../values/element-types.ts';
import { type Payload, sizeOf } from '../values/payload.ts';
import { DETOUR, neighboursIn, receivePayload, sendPayload } from './transfer.ts';

/** Within a host, copying to this few members from the root's cache beats passing the value along. */
const MAX_LOCAL_STAR = 5;

export function sendBroadcast(lane: Lane, routes: Routes, payload: Payload): void {
  const chainPays = lane.size > (routes.spansHosts ? 2 : MAX_LOCAL_STAR);
  const detour = chainPays && routes.topology === 'auto' && sizeOf(payload) >= routes.pipelineBytes;
  for (const child of routes.tree.children) sendPayload(lane, child, detour ? DETOUR : payload);
  if (detour) sendPayload(lane, routes.tour[1], payload);
}

export function* receiveBroadcast(lane: Lane, routes: Routes, into?: NumericArray): Steps<Payload> {
  const { parent, children } = routes.tree;
  const direct = receivePayload(lane, parent, children, into);
  yield;
  if (direct.type !== DETOUR.type) return direct;
  const { previous, next } = neighboursIn(routes.tour, lane.rank);
  return receivePayload(lane, previous, next, into);
}
