import { listNames, messageOf, ShoalError } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import { jobCodec } from '@shoal/wire';
import { Summary } from '../reducers/summary.ts';
import { allocateOwn, copyOf } from './allocate.ts';
import { arrayOver, arrayTypeOf, BUFFER, bytesOf, describeValue, elementTypeOf, fits, Misfit } from './arrays.ts';
import { copyBytes } from './copy-bytes.ts';
import type { NumericArray } from './element-types.ts';
import { borrowMemory, returnMemory } from './spare-memory.ts';

/** A value, encoded once. A typed array is its own bytes; anything else is a frame's header and segments. */
export interface Payload {
  /** An array type, FRAME or CUSTOM. */
  readonly type: number;
  readonly parts: Uint8Array[];
  /** The caller's array, when the payload was received straight into it. */
  readonly filled?: NumericArray;
}

export const FRAME = BUFFER + 1;
export const CUSTOM = BUFFER + 2;

export function sizeOf({ parts }: Payload): number {
  let size = 0;
  for (const part of parts) size += part.length;
  return size;
}

/** How a payload holds a value's memory. */
export type Capture = (bytes: Uint8Array) => Uint8Array;
export const BORROW: Capture = (bytes) => bytes;
export const COPY: Capture = (bytes) => copyOf(bytes, borrowMemory);
/** For a payload that will be turned back into a value. */
export const COPY_TO_KEEP: Capture = (bytes) => copyOf(bytes, allocateOwn);

const IN_SPARE_MEMORY = { allocate: borrowMemory };

/** For a payload that has left, and that nothing will read again. */
export function recycle({ parts }: Payload): void {
  for (const part of parts) returnMemory(part);
}

export function toPayload(value: unknown, codec: Codec<unknown> | undefined, capture: Capture): Payload {
  const type = codec ? undefined : arrayTypeOf(value);
  if (type !== undefined) return { type, parts: [capture(bytesOf(value as NumericArray))] };
  try {
    if (codec) return { type: CUSTOM, parts: [capture(encodeWith(codec, value))] };
    const { header, segments } = jobCodec.encodeFrame(value, IN_SPARE_MEMORY);
    const parts = [header];
    for (const segment of segments) parts.push(capture(segment));
    return { type: FRAME, parts };
  } catch (cause) {
    throw new ShoalError('NOT_ENCODABLE', messageOf(cause), { cause });
  }
}

/** The value takes over the payload's memory. */
export function toValue(payload: Payload, codec: Codec<unknown> | undefined, into?: NumericArray): unknown {
  return payload.filled ?? deliver(decodePayload(payload, codec), into);
}

/** For a payload that is still needed after it is decoded. */
export function copyPayload({ type, parts }: Payload): Payload {
  return { type, parts: parts.map(COPY_TO_KEEP) };
}

/** Moves a result that could not be received in place to `into`, if there is one. */
export function deliver(value: unknown, into: NumericArray | undefined): unknown {
  if (!into) return value;
  const type = arrayTypeOf(value);
  if (type === undefined || !fits(into, type, (value as NumericArray).byteLength))
    throw new Misfit(into, value instanceof Summary ? 'an array or a record' : describeValue(value));
  copyBytes(bytesOf(into), 0, bytesOf(value as NumericArray));
  return into;
}

/** Lays `values` end to end in `into`, if there is one, and returns views of it in their place. */
export function collect(values: unknown[], into: NumericArray | undefined): unknown[] {
  if (!into) return values;
  const arrays = values as NumericArray[];
  const type = arrayTypeOf(into) as number;
  const isOfType = (value: unknown): boolean => elementTypeOf(arrayTypeOf(value) ?? -1) === elementTypeOf(type);
  if (!arrays.every(isOfType) || arrays.reduce((total, { length }) => total + length, 0) !== into.length) {
    throw new Misfit(into, listNames(values.map(describeValue)));
  }
  let end = 0;
  return arrays.map((array) => {
    copyBytes(bytesOf(into), end * into.BYTES_PER_ELEMENT, bytesOf(array));
    end += array.length;
    return into.subarray(end - array.length, end);
  });
}

function decodePayload({ type, parts }: Payload, codec: Codec<unknown> | undefined): unknown {
  if (type <= BUFFER) return arrayOver(parts[0], type);
  try {
    if (codec) return codec.decode(parts[0]);
    const value = jobCodec.decodeFrame({ header: parts[0], segments: parts.slice(1) });
    returnMemory(parts[0]);
    return value;
  } catch (cause) {
    throw new ShoalError('BAD_FRAME', `cannot decode the value: ${messageOf(cause)}`, { cause });
  }
}

function encodeWith(codec: Codec<unknown>, value: unknown): Uint8Array {
  const bytes: unknown = codec.encode(value);
  if (bytes instanceof Uint8Array) return bytes;
  throw new TypeError(`codec "${codec.id}" must encode to a Uint8Array, got ${describeValue(bytes)}`);
}
