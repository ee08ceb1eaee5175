/** Reduction by a user's function. Each subtree is a range of ranks, so only neighbours are ever combined. */

import { messageOf, ShoalError } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import { COPY_TO_KEEP, type Payload, toPayload, toValue } from '../values/payload.ts';
import { receiveBroadcast, sendBroadcast } from './broadcast.ts';
import { receivePayload, sendPayload } from './transfer.ts';

export interface Folding {
  readonly reducer: (left: unknown, right: unknown) => unknown;
  readonly codec: Codec<unknown> | undefined;
}

/** Returns the value of this member's subtree. The reducer sees only decoded copies, so it may change them. */
export function* foldSubtree(
  lane: StepLane,
  routes: Routes,
  folding: Folding,
  own: Payload | undefined,
): Steps<unknown> {
  const { children } = routes.orderedTree;
  const sources = own ? [...children, lane.rank].sort((left, right) => left - right) : children;
  let folded: unknown;
  for (const source of sources) {
    const payload = source === lane.rank ? (own as Payload) : receivePayload(lane, source);
    yield;
    const value = toValue(payload, folding.codec);
    folded = source === sources[0] ? value : apply(folding, folded, value);
  }
  return folded;
}

export function* sendFold(lane: StepLane, routes: Routes, folding: Folding, own: Payload): Steps<void> {
  sendPayload(lane, routes.orderedTree.parent, yield* foldToPayload(lane, routes, folding, own));
}

/** Only the root computes the result, so all get the same one even from a reducer that is not deterministic. */
export function* foldToAll(lane: StepLane, routes: Routes, folding: Folding, own: Payload): Steps<Payload> {
  if (lane.rank !== routes.root) {
    yield* sendFold(lane, routes, folding, own);
    return yield* receiveBroadcast(lane, routes);
  }
  const result = yield* foldToPayload(lane, routes, folding, own);
  sendBroadcast(lane, routes, result);
  return result;
}

function* foldToPayload(lane: StepLane, routes: Routes, folding: Folding, own: Payload): Steps<Payload> {
  if (routes.orderedTree.children.length === 0) return own;
  return toPayload(yield* foldSubtree(lane, routes, folding, own), folding.codec, COPY_TO_KEEP);
}

export function apply({ reducer }: Folding, left: unknown, right: unknown): unknown {
  try {
    return refusePromise(reducer(left, right));
  } catch (cause) {
    throw new ShoalError('REDUCER_FAILED', `the reducer failed: ${messageOf(cause)}`, { cause });
  }
}

/** Passes a reducer's result on. A promise that is refused must not also end the process by rejecting. */
export function refusePromise(result: unknown): unknown {
  if (!(result instanceof Promise)) return result;
  result.catch(() => {});
  throw new TypeError('a reducer must return its result, not a promise');
}
