import { CodecError } from '../codec-error.ts';

/** How one codec instance carries the instances of a class. Subclasses need entries of their own. */
export interface ClassEntry<T = unknown, Data = unknown> {
  /** Identifies the class on the wire, so both ends must agree on it. */
  name: string;
  class: { prototype: T };
  /** Returns any encodable value, which may hold other registered classes. */
  encode(instance: T): Data;
  decode(data: Data): T;
}

export class ClassRegistry {
  readonly byPrototype = new Map<unknown, ClassEntry>();
  readonly byName = new Map<string, ClassEntry>();

  constructor(entries: readonly ClassEntry[] = []) {
    if (!Array.isArray(entries)) throw new CodecError('BAD_ARGUMENT', 'expected classes to be an array');
    for (const [index, entry] of entries.entries()) {
      const fault = this.faultOf(entry);
      if (fault) throw new CodecError('BAD_ARGUMENT', `classes[${index}]: ${fault}`);
      this.byPrototype.set(entry.class.prototype, entry);
      this.byName.set(entry.name, entry);
    }
  }

  private faultOf(entry: ClassEntry): string | undefined {
    const prototype = entry?.class?.prototype;
    if (!prototype || typeof entry.name !== 'string') return 'expected a name and a class';
    if (typeof entry.encode !== 'function' || typeof entry.decode !== 'function') {
      return 'expected encode and decode functions';
    }
    if (prototype === Object.prototype || prototype === Array.prototype) return 'Object and Array cannot be replaced';
    if (this.byName.has(entry.name)) return `the name ${entry.name} is registered twice`;
    if (this.byPrototype.has(prototype)) return `the class of ${entry.name} is registered twice`;
    return undefined;
  }
}

/** Runs one of the user's two functions, so that its failure names the class. */
export function runHook(entry: ClassEntry, hook: 'encode' | 'decode', input: unknown): unknown {
  try {
    return entry[hook](input);
  } catch (cause) {
    const detail = cause instanceof Error ? `: ${cause.message}` : '';
    throw new CodecError('CLASS_FAILED', `the ${hook} function of class ${entry.name} threw${detail}`, { cause });
  }
}
