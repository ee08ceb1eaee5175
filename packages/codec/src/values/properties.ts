import { CodecError, malformed } from '../codec-error.ts';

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

export function refuseSymbolKeys(object: object): void {
  const symbols = Object.getOwnPropertySymbols(object);
  if (symbols.length > 0) refuseEnumerable(object, symbols);
}

function refuseEnumerable(object: object, symbols: symbol[]): void {
  for (const symbol of symbols) {
    if (Object.prototype.propertyIsEnumerable.call(object, symbol)) {
      throw new CodecError('UNSUPPORTED', `cannot encode the symbol key ${String(symbol)}`);
    }
  }
}

/** For arrays and collections, whose named properties have no place on the wire. */
export function refuseNamedProperties(object: object, elements: number): void {
  refuseSymbolKeys(object);
  if (Object.values(object).length <= elements) return;
  const name = JSON.stringify(Object.keys(object).at(-1));
  throw new CodecError('UNSUPPORTED', `cannot encode the extra property ${name} of this ${object.constructor.name}`);
}

export function refuseHole(array: unknown[], index: number): void {
  if (!(index in array)) throw new CodecError('UNSUPPORTED', 'cannot encode a hole in a sparse array');
}
