import { inspect } from 'node:util';
import { ShoalError } from './errors.ts';

/** The longest delay that a timer can hold. */
const MAX_DURATION_MS = 2 ** 31 - 1;
const BRIEFLY = { depth: 1, maxArrayLength: 8, maxStringLength: 80, breakLength: Number.POSITIVE_INFINITY };
/** Objects that are passed for options by mistake, and whose names would not show it. */
const NOT_OPTIONS = [AbortSignal, Array, Map];

export function invalid(name: string, expected: string, got: unknown): ShoalError {
  const shown =
    ArrayBuffer.isView(got) && isDetached(got) ? `a detached ${got.constructor.name}` : inspect(got, BRIEFLY);
  return new ShoalError('INVALID_ARGUMENT', `${name} must be ${expected}, got ${shown}`);
}

/** An array that has lost its memory looks empty, but its methods throw. */
export function isDetached(view: ArrayBufferView): boolean {
  if ((view as Uint8Array).length !== 0) return false;
  try {
    (view as Uint8Array).at(0);
    return false;
  } catch {
    return true;
  }
}

/** A job's types are not checked when it runs, so a misspelt option would have no effect and no error. */
export function checkOptionNames(options: unknown, names: readonly string[], owner = 'the options'): void {
  if (typeof options !== 'object' || options === null || NOT_OPTIONS.some((kind) => options instanceof kind)) {
    throw invalid(owner, `an object such as { ${names[0]} }`, options);
  }
  for (const name in options) {
    if (names.includes(name) || (options as Record<string, unknown>)[name] === undefined) continue;
    throw invalid(`each of ${owner}`, `one of ${names.join(', ')}`, name);
  }
}

export function checkInteger(name: string, value: unknown, least: number, most = Number.MAX_SAFE_INTEGER): void {
  if (Number.isInteger(value) && (value as number) >= least && (value as number) <= most) return;
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  throw invalid(name, `a whole number ${range}`, value);
}

export function checkName(name: string, value: unknown): void {
  if (typeof value !== 'string' || value === '') throw invalid(name, 'a non-empty string', value);
}

export function checkDuration(name: string, value: unknown): void {
  if (value === undefined || (typeof value === 'number' && value >= 0 && value <= MAX_DURATION_MS)) return;
  throw invalid(name, `a number of milliseconds from 0 to ${MAX_DURATION_MS}`, value);
}

/** Names for a message: all of a few, and the first of many. */
export function listNames(names: readonly string[], most = 6): string {
  if (names.length > most) return `${names.slice(0, most).join(', ')} and ${names.length - most} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(', ')} and ${names.at(-1)}` : (names[0] ?? 'nobody');
}
