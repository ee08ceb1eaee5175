/**
 * Many members' values in one message. For each there are 32-bit words, which give its key, origin, type, number of parts
 * and their lengths, and then the parts. A part that is too large to be worth a copy follows as a message of its own.
 */
import type { StepLane } from '../lanes/steps.ts';
import { allocate, copyOf } from '../values/allocate.ts';
import type { Payload } from '../values/payload.ts';
import { allocatePart } from './transfer.ts';

export interface Parcel {
  /** The rank that rounds pick it by. */
  readonly key: number;
  readonly origin: number;
  readonly payload: Payload;
}

const MAX_INLINE_BYTES = 8 * 1024;
/** In the place of a length: the part follows. */
const FOLLOWS = 0xffff_ffff;
const WORD = 4;

export function sendBundle(lane: StepLane, to: number, parcels: readonly Parcel[]): void {
  let total = 0;
  for (const { payload } of parcels) {
    total += 4 * WORD;
    for (const { length } of payload.parts) total += WORD + (length > MAX_INLINE_BYTES ? 0 : length);
  }
  const bundle = allocate(total);
  const view = new DataView(bundle.buffer, bundle.byteOffset, total);
  const following: Uint8Array[] = [];
  let at = 0;
  const put = (word: number): void => {
    view.setUint32(at, word);
    at += WORD;
  };
  for (const { key, origin, payload } of parcels) {
    put(key);
    put(origin);
    put(payload.type);
    put(payload.parts.length);
    for (const part of payload.parts) {
      if (part.length > MAX_INLINE_BYTES) {
        put(FOLLOWS);
        following.push(part);
      } else {
        put(part.length);
        bundle.set(part, at);
        at += part.length;
      }
    }
  }
  for (const message of [bundle, ...following]) lane.send(to, 0, message);
}

/** Adds to `parcels`, which are whole after the next `yield`. Those that it `keeps` get memory that a value can take over. */
export function receiveBundle(lane: StepLane, from: number, parcels: Parcel[], keeps: (key: number) => boolean): void {
  const unpack = (bundle: Uint8Array): void => {
    const view = new DataView(bundle.buffer, bundle.byteOffset, bundle.length);
    let at = 0;
    const take = (): number => {
      at += WORD;
      return view.getUint32(at - WORD);
    };
    while (at < bundle.length) {
      const key = take();
      const origin = take();
      const type = take();
      const parts = new Array<Uint8Array>(take());
      for (let index = 0; index < parts.length; index++) {
        const length = take();
        const place = (bytes: number): Uint8Array => {
          parts[index] = allocatePart(type, index, bytes);
          return parts[index];
        };
        if (length === FOLLOWS) {
          lane.receive(from, (_, total) => ({ target: place(total) }));
          continue;
        }
        parts[index] = bundle.subarray(at, at + length);
        if (keeps(key)) copyOf(parts[index], place);
        at += length;
      }
      parcels.push({ key, origin, payload: { type, parts } });
    }
  };
  lane.receive(from, (_, total) => {
    const target = allocate(total);
    return { target, end: () => unpack(target) };
  });
}
