import { CodecError } from './codec-error.ts';

/** Bounds on one value, so that damaged or hostile bytes cannot exhaust the stack or the memory. */
export interface Limits {
  /** Levels of nesting. Default 512, which leaves half of Node's call stack to the caller. */
  maxDepth: number;
  /** Array elements, properties and collection entries in one value. Default 33,554,432. */
  maxValues: number;
  /** Bytes of one MessagePack message or frame header. Default 1 GiB, which is also the most. */
  maxBytes: number;
  /** Bytes of all the raw segments of one frame. Default 64 GiB. */
  maxSegmentBytes: number;
}

/** The limits of the module's own functions, and of a codec that sets none. */
export const DEFAULT_LIMITS: Readonly<Limits> = Object.freeze({
  maxDepth: 512,
  maxValues: 2 ** 25,
  maxBytes: 2 ** 30,
  maxSegmentBytes: 2 ** 36,
});

const CEILINGS: Limits = {
  ...DEFAULT_LIMITS,
  maxDepth: 1000,
  maxValues: 2 ** 26,
  maxSegmentBytes: Number.MAX_SAFE_INTEGER,
};

export function resolveLimits(chosen: Partial<Limits> = {}): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const [name, value] of Object.entries(chosen) as [keyof Limits, number | undefined][]) {
    if (!Object.hasOwn(CEILINGS, name)) {
      throw new CodecError('BAD_ARGUMENT', `expected a limit among ${Object.keys(CEILINGS).join(', ')}, got ${name}`);
    }
    if (value === undefined) continue;
    if (!Number.isInteger(value) || value < 0 || value > CEILINGS[name]) {
      throw new CodecError(
        'BAD_ARGUMENT',
        `expected ${name} to be an integer from 0 to ${CEILINGS[name]}, got ${value}`,
      );
    }
    limits[name] = value;
  }
  return limits;
}

const UNITS: Record<keyof Limits, string> = {
  maxDepth: 'levels of nesting',
  maxValues: 'values',
  maxBytes: 'bytes of MessagePack',
  maxSegmentBytes: 'bytes of segments',
};

export function overLimit(limits: Limits, name: keyof Limits): CodecError {
  const reason = `over the limit of ${limits[name]} ${UNITS[name]} (${name})`;
  return new CodecError(name === 'maxDepth' ? 'TOO_DEEP' : 'TOO_LARGE', reason);
}

/** A caller that is itself deep in the stack can run out of it before `maxDepth` is reached. */
export function stackFault(cause: unknown): unknown {
  // Firefox has a class and words of its own for it.
  const overflow = /^(RangeError: .*call stack|InternalError: too much recursion)/;
  if (!(cause instanceof Error && overflow.test(`${cause.name}: ${cause.message}`))) return cause;
  return new CodecError('TOO_DEEP', 'the value is nested too deeply for what is left of the call stack', { cause });
}
