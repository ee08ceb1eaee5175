import { ShoalError } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import { type Capture, COPY_TO_KEEP, FRAME, type Payload, sizeOf, toPayload, toValue } from '@shoal/task';
import { withFramesOf } from '@shoal/wire';

/** A task's message holds 1,023 MiB. This leaves room for the rest of the value's batch. */
const MAX_VALUE_BYTES = 1000 * 2 ** 20;

const COPY_IF_SHARED: Capture = (part) => (part.length < part.buffer.byteLength ? COPY_TO_KEEP(part) : part);

/** A query, spec or result as a payload, which user code cannot change. A number is immutable, and needs none. */
export type Packed = number | Payload;

/** `what` names the value in an error. By default the payload gets memory that a value can take over. */
export function pack(value: unknown, what: string, codec?: Codec<unknown>, capture: Capture = COPY_TO_KEEP): Packed {
  if (typeof value === 'number' && !codec) return value;
  try {
    return toPayload(value, codec, capture);
  } catch (error) {
    throw explain(error as ShoalError, `${what}: `);
  }
}

/** For the last use of `packed`: the value takes over the parts that have their memory to themselves. */
export function unpack(packed: Packed, codec?: Codec<unknown>, capture: Capture = COPY_IF_SHARED): unknown {
  if (typeof packed === 'number') return packed;
  const { type } = packed;
  // A frame's header is only read.
  const parts = packed.parts.map((part, at) => (type === FRAME && at === 0 ? part : capture(part)));
  try {
    return toValue({ type, parts }, codec);
  } catch (error) {
    throw explain(error as ShoalError, '');
  }
}

/** Leaves `packed` as it is, whatever becomes of the value. */
export function unpackCopy(packed: Packed): unknown {
  return unpack(packed, undefined, COPY_TO_KEEP);
}

/** The stack becomes that of the cause, which may be in a user's codec. */
function explain({ code, message, cause }: ShoalError, prefix: string): ShoalError {
  const error = new ShoalError(code, prefix + message, { cause });
  return cause instanceof Error ? withFramesOf(error, cause) : error;
}

export function bytesIn(packed: Packed): number {
  return typeof packed === 'number' ? 8 : sizeOf(packed);
}

export function requireFit(what: string, bytes: number): void {
  if (bytes <= MAX_VALUE_BYTES) return;
  throw new ShoalError('LIMIT_EXCEEDED', `${what} has ${bytes} bytes, which is over the limit of 1,000 MiB`);
}
