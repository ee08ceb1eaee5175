import { messageOf, ShoalError } from '@shoal/base';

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
