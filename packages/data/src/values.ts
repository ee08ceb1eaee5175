import { ShoalError } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import { type Capture, COPY_TO_KEEP, FRAME, type Payload, sizeOf, toPayload, toValue } from '@shoal/task';
import { withFramesOf } from '@shoal/wire';

/** A control message holds 1 GiB. This leaves room for the rest of the value's batch. */
const MAX_VALUE_BYTES = 1000 * 2 ** 20;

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

/** The value takes over the memory, so use `packed` no further. */
export function unpack(packed: Packed, codec?: Codec<unknown>): unknown {
  try {
    return typeof packed === 'number' ? packed : toValue(packed, codec);
  } catch (error) {
    throw explain(error as ShoalError, '');
  }
}

/** The stack becomes that of the cause, which may be in a user's codec. */
function explain({ code, message, cause }: ShoalError, prefix: string): ShoalError {
  const error = new ShoalError(code, prefix + message, { cause });
  return cause instanceof Error ? withFramesOf(error, cause) : error;
}

/** Copies the parts that `unpack` would take over, or those of them that `needsCopy`. A frame's header is only read. */
export function clone(packed: Packed, needsCopy?: (part: Uint8Array) => boolean): Packed {
  if (typeof packed === 'number') return packed;
  const { type, parts } = packed;
  const firstOwned = type === FRAME ? 1 : 0;
  if (parts.length === firstOwned) return packed;
  const isCopied = (part: Uint8Array, at: number): boolean => at >= firstOwned && (needsCopy?.(part) ?? true);
  return { type, parts: parts.map((part, at) => (isCopied(part, at) ? COPY_TO_KEEP(part) : part)) };
}

export function bytesIn(packed: Packed): number {
  return typeof packed === 'number' ? 8 : sizeOf(packed);
}

export function requireFit(what: string, bytes: number): void {
  if (bytes <= MAX_VALUE_BYTES) return;
  throw new ShoalError('LIMIT_EXCEEDED', `${what} has ${bytes} bytes, which is over the limit of 1,000 MiB`);
}
