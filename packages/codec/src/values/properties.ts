import { malformed } from '../codec-error.ts';

export function defineOwn(object: object, key: string, value: unknown, enumerable = true): void {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

/** Assignment, except that `__proto__` is a key like any other. */
export function setOwn(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key === '__proto__') defineOwn(object, key, value);
  else object[key] = value;
}

/** For keys from the wire, where a second value for a key would silently replace the first. */
export function addOwn(object: Record<string, unknown>, key: string, value: unknown): void {
  if (Object.hasOwn(object, key)) throw malformed(`the key ${JSON.stringify(key.slice(0, 100))} appears twice`);
  setOwn(object, key, value);
}
