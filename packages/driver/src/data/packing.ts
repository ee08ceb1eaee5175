import { type Codec, decode } from '@shoal/codec';
import { encodeValue, invalid } from '@shoal/task';

type PlainArray = Float64Array | Float32Array | Int32Array | Uint32Array;

/** A value captured so that no user code can reach it. A `Uint8Array` is an encoding; the others stand for themselves. */
export type Packed = number | PlainArray | Uint8Array;

const PLAIN_ARRAYS = new Set<unknown>([Float64Array, Float32Array, Int32Array, Uint32Array]);

/** `what` names the value in an error. */
export function pack(value: unknown, what: string, codec?: Codec<unknown>): Packed {
  if (codec) {
    const bytes: unknown = codec.encode(value);
    if (!(bytes instanceof Uint8Array)) throw invalid(`what codec "${codec.id}" encodes to`, 'a Uint8Array', bytes);
    return new Uint8Array(bytes);
  }
  if (typeof value === 'number') return value;
  if (ArrayBuffer.isView(value) && PLAIN_ARRAYS.has(value.constructor)) return (value as PlainArray).slice();
  return encodeValue(value, what);
}

/** The value may take over the memory, so use `packed` no further. */
export function unpack(packed: Packed, codec?: Codec<unknown>): unknown {
  if (!(packed instanceof Uint8Array)) return packed;
  return codec ? codec.decode(packed) : decode(packed);
}

/** A value of its own each time. */
export function unpackCopy(packed: Packed): unknown {
  if (typeof packed === 'number') return packed;
  return packed instanceof Uint8Array ? decode(packed) : packed.slice();
}

export function bytesIn(packed: Packed): number {
  return typeof packed === 'number' ? 8 : packed.byteLength;
}
