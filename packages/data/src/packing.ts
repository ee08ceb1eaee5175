import { ShoalError } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import { type Capture, COPY_TO_KEEP, FRAME, type Payload, sizeOf, toPayload, toValue } from '@shoal/task';
import { withFramesOf } from '@shoal/wire';

/** A value captured so that no user code can reach it. A number stands for itself. */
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

/** Copies the parts that a value would take over, or those of them that `needsCopy`. A frame's header is only read. */
export function detach(packed: Packed, needsCopy?: (part: Uint8Array) => boolean): Packed {
  if (typeof packed === 'number') return packed;
  const { type, parts } = packed;
  if (type === FRAME && parts.length === 1) return packed;
  const stays = (part: Uint8Array, at: number): boolean => (type === FRAME && at === 0) || needsCopy?.(part) === false;
  return { type, parts: parts.map((part, at) => (stays(part, at) ? part : COPY_TO_KEEP(part))) };
}

export function bytesIn(packed: Packed): number {
  return typeof packed === 'number' ? 8 : sizeOf(packed);
}
