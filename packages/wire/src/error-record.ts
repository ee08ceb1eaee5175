import { inspect, types } from 'node:util';
import { type ErrorCode, type ErrorFacts, ShoalError } from './errors.ts';

/** Anything that was thrown, as data that is always encodable. */
export interface ErrorRecord {
  readonly name: string;
  readonly message: string;
  readonly stack?: string;
  /** Own properties with primitive values, such as `code`. */
  readonly properties: Record<string, string | number | boolean>;
  readonly cause?: ErrorRecord;
}

const MAX_CAUSES = 8;

export function recordError(thrown: unknown, depth = 0): ErrorRecord {
  if (!(thrown instanceof Error || types.isNativeError(thrown))) {
    return { name: 'Error', message: typeof thrown === 'string' ? thrown : inspect(thrown), properties: {} };
  }
  const primitives = Object.entries(thrown).filter(([, value]) =>
    ['string', 'number', 'boolean'].includes(typeof value),
  );
  return {
    name: String(thrown.name),
    message: String(thrown.message),
    stack: typeof thrown.stack === 'string' ? thrown.stack : undefined,
    properties: Object.fromEntries(primitives),
    cause: thrown.cause !== undefined && depth < MAX_CAUSES ? recordError(thrown.cause, depth + 1) : undefined,
  };
}

export function reviveError({ name, message, stack, properties, cause }: ErrorRecord): Error {
  const options: ErrorFacts = cause ? { cause: reviveError(cause) } : {};
  const error =
    name === 'ShoalError'
      ? new ShoalError(properties.code as ErrorCode, message, options)
      : new Error(message, options);
  Object.defineProperty(error, 'name', { value: name, writable: true, configurable: true });
  error.stack = stack ?? `${name}: ${message}`;
  return Object.assign(error, properties);
}

/** Gives `error` the stack frames of `origin`: the place that a user wants to see. */
export function withFramesOf<E extends Error>(error: E, origin: { stack?: string }): E {
  const firstFrame = origin.stack?.search(/\n\s+at /) ?? -1;
  if (firstFrame >= 0) error.stack = `${error.name}: ${error.message}${origin.stack?.slice(firstFrame)}`;
  return error;
}
