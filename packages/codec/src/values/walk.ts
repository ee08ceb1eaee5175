import { CodecError } from '../codec-error.ts';
import { type Limits, overLimit } from '../limits.ts';
import { BINARY_TYPES, type Binary, bytesOf, isBytes } from './binary.ts';
import { type ClassRegistry, runHook } from './classes.ts';
import { errorToParts, isError } from './errors.ts';
import { Extension } from './extension.ts';
import { refuseNamedProperties, refuseSymbolKeys } from './properties.ts';
import { cycleError } from './refusal.ts';
import type { Settings } from './settings.ts';
import { isExtensionType, pairsToParts, Tag } from './tagged.ts';

const BUILT_INS = ['Object', 'Array', 'Map', 'Set', 'Date', ...BINARY_TYPES];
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

/** Shallow values, which are most values, skip the search for cycles. */
const CYCLE_SEARCH_DEPTH = 6;

/** One pass over one value: decides what may be encoded, and holds the limits. Subclasses decide the form. */
export abstract class Walk<Output> {
  protected readonly limits: Limits;
  private readonly classes: ClassRegistry;
  private valuesLeft: number;
  private ancestors: unknown[] | undefined = undefined;

  constructor({ limits, classes }: Settings) {
    this.limits = limits;
    this.classes = classes;
    this.valuesLeft = limits.maxValues;
  }

  protected abstract array(array: unknown[], depth: number): Output;
  protected abstract object(object: Record<string, unknown>, depth: number): Output;
  protected abstract binary(bytes: Uint8Array, type: number, depth: number): Output;
  protected abstract date(date: Date, depth: number): Output;
  protected abstract extension(extension: Extension, depth: number): Output;
  protected abstract tagged(source: unknown, tag: number, parts: unknown[], depth: number): Output;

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
  protected composite(value: unknown, depth: number): Output {
    if (typeof value !== 'object') throw new CodecError('UNSUPPORTED', `cannot encode a ${typeof value}`);
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Object.prototype) return this.object(value as Record<string, unknown>, depth);
    if (prototype === Array.prototype && Array.isArray(value)) return this.array(value, depth);
    return this.instance(value as object, prototype, depth);
  }

  private instance(value: object, prototype: object | null, depth: number): Output {
    if (prototype === null) {
      refuseSymbolKeys(value);
      return this.tagged(value, Tag.bareObject, pairsToParts(Object.entries(value)), depth);
    }
    const entry = this.classes.byPrototype.get(prototype);
    if (entry) return this.tagged(value, Tag.instance, [entry.name, runHook(entry, 'encode', value)], depth);
    const name = builtInName(prototype);
    switch (name) {
      case undefined:
        return this.stranger(value, prototype, depth);
      case 'Object':
        return this.object(value as Record<string, unknown>, depth);
      case 'Array':
        return Array.isArray(value) ? this.array(value, depth) : this.stranger(value, prototype, depth);
      case 'Map':
        refuseNamedProperties(value, 0);
        return this.tagged(value, Tag.map, pairsToParts(value as Map<unknown, unknown>), depth);
      case 'Set':
        refuseNamedProperties(value, 0);
        return this.tagged(value, Tag.set, [...(value as Set<unknown>)], depth);
      case 'Date':
        refuseNamedProperties(value, 0);
        return this.date(value as Date, depth);
      default: {
        const type = BINARY_TYPES.indexOf(name);
        return this.binary(bytesOf(value as Binary, type), type, depth);
      }
    }
  }

  private stranger(value: object, prototype: object, depth: number): Output {
    if (isError(value)) return this.tagged(value, Tag.error, errorToParts(value), depth);
    if (value instanceof Extension) {
      if (isExtensionType(value.type) && isBytes(value.data)) return this.extension(value, depth);
      throw new CodecError('UNSUPPORTED', 'an Extension needs a type from -128 to 127 and a Uint8Array');
    }
    const name = Object.hasOwn(prototype, 'constructor') && prototype.constructor?.name;
    const what = name ? `an instance of ${name}` : 'an object with a custom prototype';
    throw new CodecError('UNSUPPORTED', `cannot encode ${what}; register its class with createCodec({ classes })`);
  }
}
