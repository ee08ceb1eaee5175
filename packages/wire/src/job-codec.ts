/** The codec for users' values: the default one, with the classes that the job has defined. */
import {
  type Bytes,
  type ClassEntry,
  type CodecError,
  createCodec,
  decode,
  decodeFrame,
  encode,
  encodeFrame,
  type Frame,
  type FrameCodec,
  type FrameOptions,
} from '@shoal/codec';

type JobCodec = Pick<FrameCodec<unknown>, 'encode' | 'decode' | 'encodeFrame' | 'decodeFrame'>;

// Global, because a job may import another copy of Shoal than the one that runs it.
const STATE = Symbol.for('shoal.codec');
const globals = globalThis as { [STATE]?: { codec: JobCodec; prototypes: ReadonlySet<unknown> } };
globals[STATE] ??= { codec: { encode, decode, encodeFrame, decodeFrame }, prototypes: new Set() };
const state = globals[STATE];

/** What the codec says, and what helps in a job instead. */
const ADVICE = [
  ['createCodec({ classes })', 'defineClasses(import.meta.url, [...])'],
  ['is not registered on this codec', 'is not defined here: the job must import its defineClasses call statically'],
] as const;

export const jobCodec: JobCodec = {
  encode(value: unknown): Uint8Array<ArrayBuffer> {
    try {
      return state.codec.encode(value);
    } catch (error) {
      throw advised(error);
    }
  },
  decode(bytes: Bytes): unknown {
    try {
      return state.codec.decode(bytes);
    } catch (error) {
      throw advised(error);
    }
  },
  encodeFrame(value: unknown, options?: FrameOptions): Frame {
    try {
      return state.codec.encodeFrame(value, options);
    } catch (error) {
      throw advised(error);
    }
  },
  decodeFrame(frame: Frame): unknown {
    try {
      return state.codec.decodeFrame(frame);
    } catch (error) {
      throw advised(error);
    }
  },
};

/** Replaces all earlier ones, unless it throws. */
export function setJobClasses(classes: readonly ClassEntry[]): void {
  state.codec = createCodec({ classes });
  state.prototypes = new Set(classes.map((entry) => entry.class.prototype));
}

export function hasJobClass(instance: object): boolean {
  return state.prototypes.has(Object.getPrototypeOf(instance));
}

function advised(thrown: unknown): unknown {
  const error = thrown as CodecError | undefined;
  if (error?.name !== 'CodecError' || error.code === 'CLASS_FAILED') return thrown;
  for (const [said, advice] of ADVICE) {
    error.message = error.message.replace(said, advice);
    error.stack = error.stack?.replace(said, advice);
  }
  return error;
}
