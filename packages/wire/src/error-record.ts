import { inspect } from 'node:util';
import { ShoalError, tryCall } from '@shoal/base';
import { jobCodec } from './job-codec.ts';
import { encodeThrown, isError } from './thrown-value.ts';

/** Anything that was thrown, as plain JSON, which programs that lack the codec can read too. */
export interface ErrorRecord {
  readonly name: string;
  readonly message: string;
  readonly stack?: string;
  /** Own properties with primitive values, such as `code`. */
  readonly properties: Record<string, string | number | boolean>;
  readonly cause?: ErrorRecord;
  /** The value itself, less its stack and cause, from the codec and in base64. Absent if the rest says it all. */
  readonly encoded?: string;
}

const MAX_CAUSES = 8;
/** A record must always fit into a message. */
const MAX_TEXT_LENGTH = 2 ** 20;
const MAX_PROPERTIES = 64;
const RECORDED_APART = ['name', 'message', 'stack', 'cause'];

/** Never throws, whatever getters, proxies or cycles `thrown` has. */
export function recordError(thrown: unknown, depth = 0): ErrorRecord {
  if (!isError(thrown)) {
    const message = typeof thrown === 'string' ? thrown : tryCall(() => inspect(thrown));
    const text = textOf(() => message ?? 'a value that cannot be read') as string;
    return { name: 'Error', message: text, properties: {}, encoded: toBase64(encodeThrown(thrown)) };
  }
  const primitives = (tryCall(() => Object.keys(thrown)) ?? [])
    .map((key) => [key, tryCall(() => Reflect.get(thrown, key))])
    .filter(([, value]) => isSmallPrimitive(value));
  const properties = Object.fromEntries(primitives.slice(0, MAX_PROPERTIES));
  const cause = tryCall(() => thrown.cause);
  return {
    name: textOf(() => thrown.name) ?? 'Error',
    message: textOf(() => thrown.message) ?? 'an error whose message cannot be read',
    stack: textOf(() => thrown.stack),
    properties,
    cause: cause !== undefined && depth < MAX_CAUSES ? recordError(cause, depth + 1) : undefined,
    ...(tryCall(() => isPlain(thrown, properties)) ? {} : { encoded: toBase64(encodeThrown(thrown)) }),
  };
}

/** What was thrown, which need not be an error. */
export function reviveThrown(record: ErrorRecord): unknown {
  if (!record.encoded) return restore(record, undefined);
  try {
    const value = jobCodec.decode(Buffer.from(record.encoded, 'base64'));
    return value instanceof Error ? restore(record, value) : value;
  } catch {
    // A master, for one, does not know the job's classes.
    return restore(record, undefined);
  }
}

/** Anything else that was thrown becomes an error that describes it. */
export function reviveError(record: ErrorRecord): Error {
  const thrown = reviveThrown(record);
  return thrown instanceof Error ? thrown : restore(record, undefined);
}

function restore({ name, message, stack, properties, cause }: ErrorRecord, decoded: Error | undefined): Error {
  const error = decoded ?? new Error();
  if (name === 'ShoalError') Object.setPrototypeOf(error, ShoalError.prototype);
  const hidden = { name, message, stack: stack ?? `${name}: ${message}`, ...(cause && { cause: reviveThrown(cause) }) };
  for (const [key, value] of Object.entries(hidden)) {
    Object.defineProperty(error, key, { value, enumerable: false, writable: true, configurable: true });
  }
  return Object.assign(error, properties);
}

function isPlain(error: Error, properties: object): boolean {
  const isRecorded = (key: string): boolean => RECORDED_APART.includes(key) || Object.hasOwn(properties, key);
  const hasPlainClass = [Error.prototype, ShoalError.prototype].includes(Object.getPrototypeOf(error));
  return hasPlainClass && Object.getOwnPropertyNames(error).every(isRecorded);
}

function isSmallPrimitive(value: unknown): boolean {
  return typeof value === 'string' ? value.length <= MAX_TEXT_LENGTH : ['number', 'boolean'].includes(typeof value);
}

function textOf(read: () => unknown): string | undefined {
  return tryCall(() => {
    const value = read();
    return value === undefined ? undefined : String(value).slice(0, MAX_TEXT_LENGTH);
  });
}

function toBase64(bytes: Uint8Array | undefined): string | undefined {
  return bytes && Buffer.from(bytes).toString('base64');
}

/** Gives `error` the stack frames of `origin`: the place that a user wants to see. */
export function withFramesOf<E extends Error>(error: E, origin: { stack?: string }): E {
  const firstFrame = origin.stack?.search(/\n\s+at /) ?? -1;
  if (firstFrame >= 0) error.stack = `${error.name}: ${error.message}${origin.stack?.slice(firstFrame)}`;
  return error;
}
