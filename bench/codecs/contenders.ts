// Each rival runs with its defaults. Each is loaded by itself, because two users of one library slow each other down.
import type { Frame } from 'shoal/codec';

export interface Contender<Encoded = unknown> {
  encode(value: unknown): Encoded;
  decode(encoded: Encoded): unknown;
  size(encoded: Encoded): number;
  /** Whether its native addon loaded, if it has one. */
  isNative?: boolean;
}

const size = (bytes: Uint8Array): number => bytes.length;

export const CONTENDERS = {
  async Messages(): Promise<Contender> {
    const { encode, decode } = await import('shoal/codec');
    return { encode, decode, size };
  },
  async Frames(): Promise<Contender<Frame>> {
    const { encodeFrame: encode, decodeFrame: decode } = await import('shoal/codec');
    return {
      encode,
      decode,
      size: ({ header, segments }) => segments.reduce((sum, { length }) => sum + length, header.length),
    };
  },
  async msgpackr(): Promise<Contender> {
    const { pack: encode, unpack: decode, isNativeAccelerationEnabled: isNative } = await import('msgpackr');
    return { encode, decode, size, isNative };
  },
  async 'msgpackr records'(): Promise<Contender<Uint8Array>> {
    const { Packr, isNativeAccelerationEnabled: isNative } = await import('msgpackr');
    const packr = new Packr();
    return { encode: (value) => packr.pack(value), decode: (bytes) => packr.unpack(bytes), size, isNative };
  },
  async '@msgpack/msgpack'(): Promise<Contender<Uint8Array>> {
    const { Decoder, Encoder } = await import('@msgpack/msgpack');
    const encoder = new Encoder();
    const decoder = new Decoder();
    return { encode: (value) => encoder.encode(value), decode: (bytes) => decoder.decode(bytes), size };
  },
  async 'cbor-x'(): Promise<Contender> {
    const { encode, decode, isNativeAccelerationEnabled: isNative } = await import('cbor-x');
    return { encode, decode, size, isNative };
  },
  async JSON(): Promise<Contender<string>> {
    return { encode: JSON.stringify, decode: JSON.parse, size: (text) => new TextEncoder().encode(text).length };
  },
};

export type ContenderName = keyof typeof CONTENDERS;
export const CONTENDER_NAMES = Object.keys(CONTENDERS) as ContenderName[];
