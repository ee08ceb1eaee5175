import { CodecError } from '../codec-error.ts';
import { type Limits, overLimit } from '../limits.ts';
import { BINARY_TYPES, type Binary, bytesOf, isBytes, UINT8_ARRAY } from './binary.ts';
import { errorToParts, isError } from './errors.ts';
import { Extension } from './extension.ts';
import { cycleError } from './refusal.ts';
import { refuseNamedProperties, refuseSymbolKeys } from './refused-properties.ts';
import { type ExtensionEntry, runHook } from './registry.ts';
import type { Settings } from './settings.ts';
import { isExtensionType, pairsToParts, Tag } from './tagged.ts';

const BUILT_INS = ['Object', 'Array', 'Map', 'Set', 'Date', 'RegExp', 'URL', ...BINARY_TYPES];
const LOCAL_NAMES = new Map<unknown, string>(BUILT_INS.map((name) => [Reflect.get(globalThis, name)?.prototype, name]));
LOCAL_NAMES.delete(undefined);

/** Which supported built-in this is the prototype of, in this realm or another (a `vm` context, a test runner). */
function builtInName(prototype: object): string | undefined {
  const local = LOCAL_NAMES.get(prototype);
  if (local || Object.prototype.isPrototypeOf.call(Object.prototype, prototype)) return local;
  const owner = prototype.constructor;
  if (typeof owner !== 'function' || owner.prototype !== prototype || !BUILT_INS.includes(owner.name)) return undefined;
  return owner.name === 'Buffer' || Function.prototype.toString.call(owner).includes('[native code]')
    ? owner.name
    : undefined;
}

/** The first element. A subscript that meets all kinds of array makes V8 box the numbers of the caller's arrays. */
export function peek(array: unknown[]): unknown {
  return Array.prototype.at.call(array, 0);
}

/** Shallow values, which are most values, skip the search for cycles. */
const CYCLE_SEARCH_DEPTH = 6;

/** One pass over one value: decides what may be encoded, and holds the limits. Subclasses decide the form. */
export abstract class Walk {
  // Declared, not defined, as in Reading.
  declare protected readonly settings: Settings;
  declare protected readonly limits: Limits;
  declare private valuesLeft: number;
  declare private ancestors: unknown[] | undefined;

  constructor(settings: Settings) {
    this.settings = settings;
    this.limits = settings.limits;
    this.valuesLeft = settings.limits.maxValues;
    this.ancestors = undefined;
  }

  protected abstract array(array: unknown[], depth: number): void;
  protected abstract object(object: Record<string, unknown>, depth: number): void;
  protected abstract binary(bytes: Uint8Array, type: number, depth: number): void;
  protected abstract date(date: Date, depth: number): void;
  protected abstract extension(extension: Extension, depth: number): void;
  protected abstract registered(source: object, type: number, data: Uint8Array, depth: number): void;
  protected abstract tagged(source: unknown, tag: number, parts: unknown[], depth: number): void;

  protected enter(container: unknown, depth: number): void {
    if (depth >= this.limits.maxDepth) throw overLimit(this.limits, 'maxDepth');
    if (depth < CYCLE_SEARCH_DEPTH) return;
    // Floyd's method: inside a cycle, the ancestor at half the depth is soon the container itself.
    this.ancestors ??= new Array(32);
    this.ancestors[depth] = container;
    if (this.ancestors[depth >> 1] === container) throw cycleError();
  }

  protected spend(values: number): void {
    this.valuesLeft -= values;
    if (this.valuesLeft < 0) throw overLimit(this.limits, 'maxValues');
  }

  /** Anything but a string, number, boolean, bigint, null or undefined. */
  protected composite(value: unknown, depth: number): void {
    if (typeof value !== 'object') throw new CodecError('UNSUPPORTED', `cannot encode a ${typeof value}`);
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Object.prototype) this.object(value as Record<string, unknown>, depth);
    else if (prototype === Array.prototype && Array.isArray(value)) this.array(value, depth);
    else if (prototype === null) this.bareObject(value as object, depth);
    else this.instance(value as object, prototype, depth);
  }

  private bareObject(value: object, depth: number): void {
    refuseSymbolKeys(value);
    this.tagged(value, Tag.bareObject, pairsToParts(Object.entries(value)), depth);
  }

  private instance(value: object, prototype: object, depth: number): void {
    const { classByPrototype, extensionByPrototype } = this.settings.registry;
    const named = classByPrototype.get(prototype);
    const numbered = extensionByPrototype.get(prototype);
    if (named) this.tagged(value, Tag.instance, [named.name, runHook(named, 'encode', value)], depth);
    else if (numbered) this.registered(value, numbered.type, extensionData(numbered, value), depth);
    else this.builtIn(value, prototype, depth);
  }

  private builtIn(value: object, prototype: object, depth: number): void {
    const name = builtInName(prototype);
    const type = name === undefined ? -1 : BINARY_TYPES.indexOf(name);
    if (type >= 0) this.binary(bytesOf(value as Binary, type), type, depth);
    else if (name === 'Object') this.object(value as Record<string, unknown>, depth);
    else if (name === 'Array' && Array.isArray(value)) this.array(value, depth);
    else if (name === 'Array' || name === undefined) this.stranger(value, prototype, depth);
    else this.opaque(value, name, depth);
  }

  /** A built-in whose contents are not properties. */
  private opaque(value: object, name: string, depth: number): void {
    refuseNamedProperties(value, 0);
    if (name === 'Date') this.date(value as Date, depth);
    else if (name === 'Map') this.tagged(value, Tag.map, pairsToParts(value as Map<unknown, unknown>), depth);
    else if (name === 'Set') this.tagged(value, Tag.set, [...(value as Set<unknown>)], depth);
    else if (name === 'URL') this.tagged(value, Tag.url, [(value as URL).href], depth);
    else this.tagged(value, Tag.regExp, regExpToParts(value as RegExp), depth);
  }

  private stranger(value: object, prototype: object, depth: number): void {
    if (isError(value)) this.tagged(value, Tag.error, errorToParts(value), depth);
    else if (!(value instanceof Extension)) throw unregistered(prototype);
    else if (isExtensionType(value.type) && isBytes(value.data)) this.extension(value, depth);
    else throw new CodecError('UNSUPPORTED', 'an Extension needs a type from -128 to 127 and a Uint8Array');
  }
}

function regExpToParts({ source, flags, lastIndex }: RegExp): unknown[] {
  return [source, flags, lastIndex];
}

/** A copy, since a frame may borrow it, and the user's function may reuse its memory for the next instance. */
function extensionData(entry: ExtensionEntry, instance: object): Uint8Array {
  const data = runHook(entry, 'encode', instance);
  if (isBytes(data)) return new Uint8Array(bytesOf(data, UINT8_ARRAY));
  const reason = `the encode function of extension ${entry.type} must return a Uint8Array, got ${typeof data}`;
  throw new CodecError('CLASS_FAILED', reason);
}

function unregistered(prototype: object): CodecError {
  const name = Object.hasOwn(prototype, 'constructor') && prototype.constructor?.name;
  const what = name ? `an instance of ${name}` : 'an object with a custom prototype';
  return new CodecError('UNSUPPORTED', `cannot encode ${what}; register its class with createCodec({ classes })`);
}
