import { type Codec, decodeFrame, encodeFrame } from '@shoal/codec';
import { invalid } from '@shoal/task';
import { messageOf, ShoalError } from '@shoal/wire';

type PlainArray = Float64Array | Float32Array | Int32Array | Uint32Array;

/**
 * A value captured so that no user code can reach it. Numbers and plain arrays stand for themselves. A `Uint8Array` is
 * what a user's codec gave, or else a frame without segments. A list is a frame's header and segments.
 */
export type Packed = number | PlainArray | Uint8Array | Uint8Array[];

const PLAIN_ARRAYS = new Set<unknown>([Float64Array, Float32Array, Int32Array, Uint32Array]);

/** `what` names the value in an error. */
export function pack(value: unknown, what: string, codec?: Codec<unknown>): Packed {
  if (codec) {
    const bytes: unknown = codec.encode(value);
    if (!(bytes instanceof Uint8Array)) throw invalid(`what codec "${codec.id}" encodes to`, 'a Uint8Array', bytes);
    return copyOf(bytes);
  }
  if (typeof value === 'number') return value;
  if (ArrayBuffer.isView(value) && PLAIN_ARRAYS.has(value.constructor)) return (value as PlainArray).slice();
  try {
    const { header, segments } = encodeFrame(value);
    return segments.length === 0 ? header : [header, ...segments.map(copyOf)];
  } catch (cause) {
    throw new ShoalError('NOT_ENCODABLE', `${what}: ${messageOf(cause)}`, { cause });
  }
}

/** The value may take over the memory, so use `packed` no further. */
export function unpack(packed: Packed, codec?: Codec<unknown>): unknown {
  if (Array.isArray(packed)) return decodeFrame({ header: packed[0], segments: packed.slice(1) });
  if (!(packed instanceof Uint8Array)) return packed;
  return codec ? codec.decode(packed) : decodeFrame({ header: packed, segments: [] });
}

/** A value of its own each time. */
export function unpackCopy(packed: Packed): unknown {
  if (Array.isArray(packed)) return unpack(packed.map(copyOf));
  return typeof packed === 'number' || packed instanceof Uint8Array ? unpack(packed) : packed.slice();
}

export function bytesIn(packed: Packed): number {
  if (Array.isArray(packed)) return packed.reduce((sum, part) => sum + part.length, 0);
  return typeof packed === 'number' ? 8 : packed.byteLength;
}

function copyOf(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes);
}
