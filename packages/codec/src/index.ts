import { createCodec, type FrameOptions } from './create-codec.ts';
import type { Frame } from './frames/format.ts';
import type { StreamDecoder } from './frames/stream.ts';

export { CodecError, type CodecErrorCode } from './codec-error.ts';
export { type Codec, type CodecOptions, createCodec, type FrameCodec, type FrameOptions } from './create-codec.ts';
export { type Frame, MIN_SEGMENT_BYTES } from './frames/format.ts';
export { frameToChunks, type StreamDecoder } from './frames/stream.ts';
export { DEFAULT_LIMITS, type Limits } from './limits.ts';
export type { ClassEntry } from './values/classes.ts';
export { Extension } from './values/extension.ts';

const standard = createCodec();

/** One MessagePack message, in memory that is the caller's own. */
export const encode: (value: unknown) => Uint8Array = standard.encode;

/** The result shares no memory with `bytes`. */
export const decode: (bytes: Uint8Array) => unknown = standard.decode;

/** The header is the caller's own. The segments are views of the value: send or copy them before it changes. */
export const encodeFrame: (value: unknown, options?: FrameOptions) => Frame = standard.encodeFrame;

/** Takes the segments over, without a copy where they are aligned. The header may be reused at once. */
export const decodeFrame: (frame: Frame) => unknown = standard.decodeFrame;

/** Reads what `frameToChunks` wrote. */
export const createStreamDecoder: () => StreamDecoder = standard.createStreamDecoder;
