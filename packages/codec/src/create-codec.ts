import { CodecError } from './codec-error.ts';
import type { Frame, FrameOptions } from './frames/format.ts';
import { readFrame } from './frames/tape-reader.ts';
import { writeFrame } from './frames/tape-writer.ts';
import { type Limits, resolveLimits } from './limits.ts';
import { readMessage } from './messagepack/reader.ts';
import { writeMessage } from './messagepack/writer.ts';
import { FrameStreamDecoder } from './streams/frames.ts';
import { MessageStreamDecoder } from './streams/messages.ts';
import { type ByteSource, decodeSource } from './streams/sources.ts';
import type { StreamDecoder } from './streams/stream-decoder.ts';
import type { Bytes } from './values/binary.ts';
import { type ClassEntry, createRegistry, type ExtensionEntry } from './values/registry.ts';
import type { Settings } from './values/settings.ts';

/** Turns values into bytes and back. `createCodec` makes one, and an operator or a data set takes any. */
export interface Codec<T> {
  /** Names the wire form, so that two ends can check that they agree. */
  readonly id: string;
  encode(value: T): Uint8Array;
  decode(bytes: Uint8Array): T;
}

/** What `createCodec` returns: the module's functions, with that codec's classes and limits. */
export interface FrameCodec<T> extends Codec<T> {
  encode(value: T): Uint8Array<ArrayBuffer>;
  decode(bytes: Bytes): T;
  createMessageDecoder(): StreamDecoder<T>;
  decodeMessages(source: ByteSource): AsyncGenerator<T, void>;
  encodeFrame(value: T, options?: FrameOptions): Frame;
  decodeFrame(frame: Frame): T;
  createStreamDecoder(): StreamDecoder<T>;
  decodeFrames(source: ByteSource): AsyncGenerator<T, void>;
}

/** For `createCodec`. Both ends need the same classes and extensions. */
export interface CodecOptions {
  /** Default: 'shoal', followed by the sorted names of the classes and the sorted types of the extensions. */
  id?: string;
  // biome-ignore lint/suspicious/noExplicitAny: each entry has types of its own, which one array type cannot state.
  classes?: readonly ClassEntry<any, any>[];
  // biome-ignore lint/suspicious/noExplicitAny: as for classes.
  extensions?: readonly ExtensionEntry<any>[];
  /** Writes only what any MessagePack decoder reads, and refuses the rest. Default false. */
  portable?: boolean;
  /** Those that are left out keep their `DEFAULT_LIMITS`. */
  limits?: Partial<Limits>;
}

const OPTIONS = ['id', 'classes', 'extensions', 'portable', 'limits'];

function resolveSettings(options: CodecOptions): Settings {
  const stray = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (stray) throw new CodecError('BAD_ARGUMENT', `expected an option among ${OPTIONS.join(', ')}, got ${stray}`);
  const { limits, classes, extensions, portable = false } = options;
  if (typeof portable !== 'boolean') {
    throw new CodecError('BAD_ARGUMENT', `expected portable to be a boolean, got ${typeof portable}`);
  }
  return { limits: resolveLimits(limits), registry: createRegistry(classes, extensions), portable };
}

function defaultId({ registry }: Settings): string {
  const types = [...registry.extensionByType.keys()].sort((a, b) => a - b);
  return ['shoal', ...[...registry.classByName.keys()].sort(), ...types.map((type) => `#${type}`)].join('+');
}

/** `T` is the caller's claim about the values; decoding does not check it. The methods need no `this`. */
export function createCodec<T = unknown>(options: CodecOptions = {}): FrameCodec<T> {
  const settings = resolveSettings(options);
  const id = options.id ?? defaultId(settings);
  if (typeof id !== 'string') throw new CodecError('BAD_ARGUMENT', `expected id to be a string, got ${typeof id}`);
  const createMessageDecoder = (): StreamDecoder<T> => new MessageStreamDecoder(settings);
  const createStreamDecoder = (): StreamDecoder<T> => new FrameStreamDecoder(settings);
  return {
    id,
    encode: (value: T): Uint8Array<ArrayBuffer> => writeMessage(value, settings),
    decode: (bytes: Bytes): T => readMessage(bytes, settings) as T,
    createMessageDecoder,
    decodeMessages: (source: ByteSource): AsyncGenerator<T, void> => decodeSource(source, createMessageDecoder()),
    encodeFrame: (value: T, frame?: FrameOptions): Frame => writeFrame(value, settings, frame?.allocate),
    decodeFrame: (frame: Frame): T => readFrame(frame, settings) as T,
    createStreamDecoder,
    decodeFrames: (source: ByteSource): AsyncGenerator<T, void> => decodeSource(source, createStreamDecoder()),
  };
}
