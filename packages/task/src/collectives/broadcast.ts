/**
 * Every broadcast starts down one tree, because only the root knows the size. A small value rides in it. For a large
 * one the tree carries a detour sign, and the value follows a chain, so that no link carries it more than once.
 */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import type { NumericArray } from '../values/element-types.ts';
import { type Payload, sizeOf } from '../values/payload.ts';
import { DETOUR, neighboursIn, receivePayload, sendPayload } from './transfer.ts';

export function sendBroadcast(lane: StepLane, routes: Routes, payload: Payload): void {
  const detour = !routes.isDirect && routes.topology === 'auto' && sizeOf(payload) >= routes.pipelineBytes;
  for (const child of routes.tree.children) sendPayload(lane, child, detour ? DETOUR : payload);
  if (detour) sendPayload(lane, routes.tour[1], payload);
}

export function* receiveBroadcast(lane: StepLane, routes: Routes, into?: NumericArray): Steps<Payload> {
  const { parent, children } = routes.tree;
  const direct = receivePayload(lane, parent, children, into);
  yield;
  if (direct.type !== DETOUR.type) return direct;
  const { previous, next } = neighboursIn(routes.tour, lane.rank);
  return receivePayload(lane, previous, next, into);
}
