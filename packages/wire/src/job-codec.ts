/** The codec for users' values: the default one, with the classes that the job has defined. */
import { globalState } from '@shoal/base';
import { type ClassEntry, type CodecError, createCodec, type FrameCodec } from '@shoal/codec';

type JobCodec = Pick<FrameCodec<unknown>, 'encode' | 'decode' | 'encodeFrame' | 'decodeFrame'>;

/** A value leaves room for the control message that carries it, which has the codec's own limit of 1 GiB. */
const limits = { maxBytes: 1023 * 2 ** 20 };

const state = globalState('codec', () => ({ codec: createCodec({ limits }), prototypes: new Set<unknown>() }));

/** What the codec says, and what helps in a job instead. */
const ADVICE = [
  ['createCodec({ classes })', 'defineClasses(import.meta.url, [...])'],
  ['is not registered on this codec', 'is not defined here: the job must import its defineClasses call statically'],
] as const;

export const jobCodec: JobCodec = {
  encode: advising((value) => state.codec.encode(value)),
  decode: advising((bytes) => state.codec.decode(bytes)),
  encodeFrame: advising((value, options) => state.codec.encodeFrame(value, options)),
  decodeFrame: advising((frame) => state.codec.decodeFrame(frame)),
};

/** Replaces all earlier ones, unless it throws. */
export function setJobClasses(classes: readonly ClassEntry[]): void {
  state.codec = createCodec({ classes, limits });
  state.prototypes = new Set(classes.map((entry) => entry.class.prototype));
}

export function hasJobClass(instance: object): boolean {
  return state.prototypes.has(Object.getPrototypeOf(instance));
}

function advising<In, Out, Options>(run: (input: In, options?: Options) => Out): typeof run {
  return (input, options) => {
    try {
      return run(input, options);
    } catch (error) {
      throw advised(error);
    }
  };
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
