/**
 * Sizes differ from member to member, so all begin alike: up the tree and down again, small values riding along and
 * large ones leaving a detour sign. Everyone then knows which values are large, and those go once round the ring.
 */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import type { Tree } from '../topology/tree.ts';
import { type Payload, sizeOf } from '../values/payload.ts';
import { receiveGather, sendGather } from './gather.ts';
import { DETOUR, NOBODY, receivePayload, sendPayload } from './transfer.ts';

export function* gatherToAll(lane: StepLane, routes: Routes, own: Payload): Steps<Payload[]> {
  const { rank, size } = lane;
  const { tree } = routes;
  const rider = sizeOf(own) * size >= routes.pipelineBytes ? DETOUR : own;
  const payloads = yield* tree.parent < 0 ? receiveGather(lane, tree) : sendGather(lane, tree, rider);
  payloads[rank] = rider;
  for (const other of outside(tree, rank, size)) {
    payloads[other] = receivePayload(lane, tree.parent);
    yield;
  }
  for (const child of tree.children) {
    for (const other of outside(tree, child, size)) sendPayload(lane, child, payloads[other]);
  }

  const ring = routes.tour;
  const position = ring.indexOf(rank);
  const at = (distance: number): number => ring[(position + size + distance) % size];
  if (rider === DETOUR) sendPayload(lane, at(1), own);
  payloads[rank] = own;
  for (let distance = 1; distance < size; distance++) {
    const origin = at(-distance);
    if (payloads[origin].type !== DETOUR.type) continue;
    payloads[origin] = receivePayload(lane, at(-1), origin === at(1) ? NOBODY : [at(1)]);
    yield;
  }
  return payloads;
}

function outside(tree: Tree, top: number, size: number): number[] {
  const inside = new Set(tree.subtree(top));
  return Array.from({ length: size }, (_, rank) => rank).filter((rank) => !inside.has(rank));
}
