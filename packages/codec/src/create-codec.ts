import { CodecError } from './codec-error.ts';
import type { Frame } from './frames/format.ts';
import { StreamDecoder } from './frames/stream.ts';
import { readFrame } from './frames/tape-reader.ts';
import { writeFrame } from './frames/tape-writer.ts';
import { type Limits, resolveLimits, withinStack } from './limits.ts';
import { writeMessage } from './messagepack/lowering.ts';
import type { Allocate } from './messagepack/packer.ts';
import { MessageReader } from './messagepack/reader.ts';
import { isBytes } from './values/binary.ts';
import { type ClassEntry, ClassRegistry } from './values/classes.ts';

export interface Codec<T> {
  /** Names the wire form, so that two ends can check that they agree. */
  readonly id: string;
  encode(value: T): Uint8Array;
  decode(bytes: Uint8Array): T;
}

export interface FrameOptions {
  /** Gives the memory for the header, for callers that reuse theirs. */
  allocate?: Allocate;
}

export interface FrameCodec<T> extends Codec<T> {
  encodeFrame(value: T, options?: FrameOptions): Frame;
  decodeFrame(frame: Frame): T;
  createStreamDecoder(): StreamDecoder<T>;
}

export interface CodecOptions {
  /** Default: 'shoal', followed by the sorted names of the classes. */
  id?: string;
  // biome-ignore lint/suspicious/noExplicitAny: each entry has types of its own, which one array type cannot state.
  classes?: readonly ClassEntry<any, any>[];
  limits?: Partial<Limits>;
}

/** `T` is the caller's claim about the values; decoding does not check it. The methods need no `this`. */
export function createCodec<T = unknown>(options: CodecOptions = {}): FrameCodec<T> {
  const stray = Object.keys(options).find((name) => !['id', 'classes', 'limits'].includes(name));
  if (stray) throw new CodecError('BAD_ARGUMENT', `expected an option among id, classes and limits, got ${stray}`);
  const settings = { limits: resolveLimits(options.limits), classes: new ClassRegistry(options.classes) };
  const id = options.id ?? ['shoal', ...[...settings.classes.byName.keys()].sort()].join('+');
  if (typeof id !== 'string') throw new CodecError('BAD_ARGUMENT', `expected id to be a string, got ${typeof id}`);
  return {
    id,
    encode: withinStack((value: T): Uint8Array => writeMessage(value, settings)),
    decode: withinStack((bytes: Uint8Array): T => {
      if (!isBytes(bytes)) throw new CodecError('BAD_ARGUMENT', `expected a Uint8Array, got ${typeof bytes}`);
      return new MessageReader(bytes, settings).read() as T;
    }),
    encodeFrame: withinStack((value: T, frame?: FrameOptions): Frame => writeFrame(value, settings, frame?.allocate)),
    decodeFrame: withinStack((frame: Frame): T => {
      if (!isBytes(frame?.header) || !Array.isArray(frame.segments) || !frame.segments.every(isBytes)) {
        throw new CodecError('BAD_ARGUMENT', 'expected a frame: { header: Uint8Array, segments: Uint8Array[] }');
      }
      return readFrame(frame, settings) as T;
    }),
    createStreamDecoder: (): StreamDecoder<T> => new StreamDecoder(settings),
  };
}
