import { inspect } from 'node:util';
import { messageOf, ShoalError } from '@shoal/wire';

/** A job's result as JSON, with a plain form for the values that JSON would drop or refuse. */
export function formatResult(result: unknown): string {
  try {
    return JSON.stringify(result ?? null, toPlain) ?? 'null';
  } catch (cause) {
    throw new ShoalError('NOT_ENCODABLE', `the job's result cannot be printed as JSON: ${messageOf(cause)}`, { cause });
  }
}

function toPlain(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // By now a Buffer has been through its own toJSON.
  const original = this[key];
  if (ArrayBuffer.isView(original) && !(original instanceof DataView)) return Array.from(original as Uint8Array);
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
  if (value instanceof Map)
    return [...value.keys()].every((name) => typeof name === 'string') ? Object.fromEntries(value) : [...value];
  if (value instanceof Set) return [...value];
  if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  return value;
}

/** The message, then the frames that are in the user's own code. */
export function formatError(error: unknown): string {
  if (!(error instanceof Error)) return `The job failed with ${inspect(error)}`;
  const title = error instanceof ShoalError ? `ShoalError [${error.code}]` : error.name;
  const frames = userFrames(error);
  const causeFrames = frames.length === 0 && error.cause instanceof Error ? userFrames(error.cause) : [];
  return [`${title}: ${error.message}`, ...frames, ...causeFrames].join('\n');
}

function userFrames({ stack = '' }: Error): string[] {
  const ownFolder = new URL('.', import.meta.url);
  const isOwn = (frame: string): boolean =>
    [ownFolder.href, decodeURIComponent(ownFolder.pathname), 'node:', '/commander/', '(index ', '<anonymous>)'].some(
      (mark) => frame.includes(mark),
    );
  return stack.split('\n').filter((line) => /^\s+at /.test(line) && !isOwn(line));
}
