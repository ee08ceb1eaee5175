// Properties that have no place on the wire, and so would be lost without a word.
import { CodecError } from '../codec-error.ts';

function symbolKeyOf(object: object): symbol | undefined {
  const symbols = Object.getOwnPropertySymbols(object);
  return symbols.length > 0 ? firstEnumerable(object, symbols) : undefined;
}

function firstEnumerable(object: object, symbols: symbol[]): symbol | undefined {
  return symbols.find((symbol) => Object.prototype.propertyIsEnumerable.call(object, symbol));
}

export function refuseSymbolKeys(object: object): void {
  const symbol = symbolKeyOf(object);
  if (symbol !== undefined) throw new CodecError('UNSUPPORTED', `cannot encode the symbol key ${String(symbol)}`);
}

/** From this length, listing an array's elements costs more than asking Node to describe it. */
const LONG_ARRAY = 512;
const WITHOUT_ELEMENTS = { maxArrayLength: 0, depth: 0, customInspect: false, showProxy: true, getters: false };

/** JavaScript cannot list an array's names without its indices. Node's `inspect` can, and shows any that there are. */
function isKnownBare(array: object, length: number): boolean {
  const util = globalThis.process?.getBuiltinModule?.('node:util');
  return util?.inspect(array, WITHOUT_ELEMENTS) === `[ ... ${length} more items ]`;
}

function hasNamedProperties(object: object, elements: number): boolean {
  if (elements >= LONG_ARRAY && isKnownBare(object, elements)) return false;
  // Keys are quicker to list while the engine has their strings at hand.
  return (elements < 8 ? Object.keys(object) : Object.values(object)).length > elements;
}

/** Whether an array or a plain object has properties that would be refused. */
export function hasHiddenEntries(value: object): boolean {
  return symbolKeyOf(value) !== undefined || (Array.isArray(value) && hasNamedProperties(value, value.length));
}

/** For arrays and other built-ins, whose named properties do not travel. */
export function refuseNamedProperties(object: object, elements: number): void {
  refuseSymbolKeys(object);
  if (!hasNamedProperties(object, elements)) return;
  const name = JSON.stringify(Object.keys(object).at(-1));
  throw new CodecError('UNSUPPORTED', `cannot encode the extra property ${name} of this ${object.constructor.name}`);
}

export function refuseHole(array: unknown[], index: number): void {
  if (!(index in array)) throw new CodecError('UNSUPPORTED', 'cannot encode a hole in a sparse array');
}
