import type { Accept, Sink, StepLane, Steps } from '../lanes/steps.ts';
import { NO_BYTES } from '../transport/frame.ts';
import { allocateOwn } from '../values/allocate.ts';
import { BUFFER, bytesOf, fits } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { CUSTOM, FRAME, type Payload } from '../values/payload.ts';
import { borrowMemory } from '../values/spare-memory.ts';

/** A payload travels as one message per part. The tag is its type, with this bit on all parts but the last. */
export const MORE_PARTS = 0x80;

/** Stands in for a value that is too large for the tree, and will come by a chain or a ring. */
export const DETOUR: Payload = { type: CUSTOM + 1, parts: [NO_BYTES] };
export const NOBODY: readonly number[] = [];

export function sendPayload(lane: Pick<StepLane, 'send'>, to: number, { type, parts }: Payload): void {
  const last = parts.length - 1;
  for (let index = 0; index <= last; index++) lane.send(to, index < last ? type | MORE_PARTS : type, parts[index]);
}

/** A frame's header is not needed once it is decoded. Any other part becomes the memory of a value. */
export function allocatePart(type: number, index: number, bytes: number): Uint8Array {
  return type === FRAME && index === 0 ? borrowMemory(bytes) : allocateOwn(bytes);
}

/** Opens a message to each of `relayTo`, and returns a sink that fills `target` and forwards each segment from it. */
export function relay(lane: StepLane, relayTo: readonly number[], tag: number, target: Uint8Array): Sink {
  if (relayTo.length === 0) return { target };
  for (const to of relayTo) lane.open(to, tag, target.length);
  return {
    target,
    segment(bytes): void {
      for (const to of relayTo) lane.write(to, bytes);
    },
  };
}

/** Posts a receive for one payload, forwarding it as it arrives. The result is whole after the next `yield`. */
export function receivePayload(
  lane: StepLane,
  from: number,
  relayTo = NOBODY,
  into?: NumericArray,
  allocate = allocatePart,
): Payload {
  const payload = { type: 0, parts: [] as Uint8Array[], filled: undefined as NumericArray | undefined };
  const accept: Accept = (tag, total) => {
    const type = tag & ~MORE_PARTS;
    if (tag & MORE_PARTS) lane.receive(from, accept);
    let target: Uint8Array;
    if (into && type <= BUFFER && fits(into, type, total)) {
      payload.filled = into;
      target = bytesOf(into);
    } else if (type === DETOUR.type) {
      target = NO_BYTES;
    } else {
      target = allocate(type, payload.parts.length, total);
    }
    payload.type = type;
    payload.parts.push(target);
    return relay(lane, relayTo, tag, target);
  };
  lane.receive(from, accept);
  return payload;
}

export interface Neighbours {
  /** Towards the start of the chain; -1 at the start. */
  readonly previous: number;
  /** Empty at the end. */
  readonly next: readonly number[];
}

export function neighboursIn(chain: readonly number[], rank: number): Neighbours {
  const position = chain.indexOf(rank);
  return { previous: position > 0 ? chain[position - 1] : -1, next: chain.slice(position + 1, position + 2) };
}

/** Copies the first member's `bytes` to the others', whose lengths are known to agree. */
export function* spread(lane: StepLane, parent: number, children: readonly number[], bytes: Uint8Array): Steps<void> {
  if (parent < 0) {
    for (const child of children) lane.send(child, 0, bytes);
    return;
  }
  lane.receive(parent, () => relay(lane, children, 0, bytes));
  yield;
}
