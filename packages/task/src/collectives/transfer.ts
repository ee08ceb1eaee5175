import type { Accept, Sink, StepLane, Steps } from '../lanes/steps.ts';
import { allocateOwn } from '../values/allocate.ts';
import { BUFFER, bytesOf, fits } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { FRAME, type Payload } from '../values/payload.ts';
import { borrowMemory } from '../values/spare-memory.ts';

/** A payload travels as one message per part. The tag is its type, with this bit on all parts but the last. */
export const MORE_PARTS = 0x80;

export const NOBODY: readonly number[] = [];

/** The array that a value is to fill if it fits, or what makes one. */
export type Destination = NumericArray | ((type: number, byteLength: number) => NumericArray);

interface GrowingPayload {
  type: number;
  readonly parts: Uint8Array[];
  filled: NumericArray | undefined;
}

export function partTag({ type, parts }: Payload, index: number): number {
  return index < parts.length - 1 ? type | MORE_PARTS : type;
}

export function sendPayload(lane: Pick<StepLane, 'send'>, to: number, payload: Payload): void {
  for (let index = 0; index < payload.parts.length; index++)
    lane.send(to, partTag(payload, index), payload.parts[index]);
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

export function emptyPayload(): GrowingPayload {
  return { type: 0, parts: [], filled: undefined };
}

/** Returns the memory that the part is to be received in. */
export function addPart(
  payload: GrowingPayload,
  type: number,
  total: number,
  into?: Destination,
  allocate = allocatePart,
): Uint8Array {
  if (into && type <= BUFFER) {
    if (typeof into === 'function') payload.filled = into(type, total);
    else if (fits(into, type, total)) payload.filled = into;
  }
  const target = payload.filled ? bytesOf(payload.filled) : allocate(type, payload.parts.length, total);
  payload.type = type;
  payload.parts.push(target);
  return target;
}

/** Posts a receive for one payload, forwarding it as it arrives. The result is whole after the next `yield`. */
export function receivePayload(
  lane: StepLane,
  from: number,
  relayTo = NOBODY,
  into?: Destination,
  allocate = allocatePart,
): Payload {
  const payload = emptyPayload();
  const accept: Accept = (tag, total) => {
    if (tag & MORE_PARTS) lane.receive(from, accept);
    return relay(lane, relayTo, tag, addPart(payload, tag & ~MORE_PARTS, total, into, allocate));
  };
  lane.receive(from, accept);
  return payload;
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
