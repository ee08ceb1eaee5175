import { CodecError } from '../codec-error.ts';
import { Extension, TAG_TYPE } from './extension.ts';

/** How one codec instance carries the instances of a class. Subclasses need entries of their own. */
export interface ClassEntry<T = unknown, Data = unknown> {
  /** Identifies the class on the wire, so both ends must agree on it. */
  name: string;
  class: { prototype: T };
  /** Returns any encodable value, which may hold other registered classes. */
  encode(instance: T): Data;
  decode(data: Data): T;
}

/** A class that travels as a MessagePack extension type, which programs in other languages can register too. */
export interface ExtensionEntry<T = unknown> {
  /** From 0 to 127, except 83. */
  type: number;
  class: { prototype: T };
  encode(instance: T): Uint8Array;
  /** `data` is this function's to keep. */
  decode(data: Uint8Array<ArrayBuffer>): T;
}

export interface Registry {
  readonly classByPrototype: Map<unknown, ClassEntry>;
  readonly classByName: Map<string, ClassEntry>;
  readonly extensionByPrototype: Map<unknown, ExtensionEntry>;
  readonly extensionByType: Map<number, ExtensionEntry>;
}

export function emptyRegistry(): Registry {
  return {
    classByPrototype: new Map(),
    classByName: new Map(),
    extensionByPrototype: new Map(),
    extensionByType: new Map(),
  };
}

export function createRegistry(
  classes: readonly ClassEntry[] = [],
  extensions: readonly ExtensionEntry[] = [],
): Registry {
  const registry = emptyRegistry();
  for (const entry of checked('classes', classes, registry, nameFault)) {
    registry.classByPrototype.set(entry.class.prototype, entry);
    registry.classByName.set(entry.name, entry);
  }
  for (const entry of checked('extensions', extensions, registry, typeFault)) {
    registry.extensionByPrototype.set(entry.class.prototype, entry);
    registry.extensionByType.set(entry.type, entry);
  }
  return registry;
}

/** Checks each entry against those that were registered before it. */
function* checked<Entry extends ClassEntry | ExtensionEntry>(
  option: string,
  entries: readonly Entry[],
  registry: Registry,
  ownFault: (entry: Entry, registry: Registry) => string | undefined,
): Generator<Entry> {
  if (!Array.isArray(entries)) throw new CodecError('BAD_ARGUMENT', `expected ${option} to be an array`);
  for (const [index, entry] of entries.entries()) {
    const fault = classFault(entry, registry) ?? ownFault(entry, registry);
    if (fault) throw new CodecError('BAD_ARGUMENT', `${option}[${index}]: ${fault}`);
    yield entry;
  }
}

function classFault(entry: ClassEntry | ExtensionEntry, registry: Registry): string | undefined {
  const prototype = entry?.class?.prototype;
  if (!prototype) return 'expected an entry with a class';
  if (typeof entry.encode !== 'function' || typeof entry.decode !== 'function') {
    return 'expected encode and decode functions';
  }
  if (prototype === Object.prototype || prototype === Array.prototype) return 'Object and Array cannot be replaced';
  const taken = registry.classByPrototype.has(prototype) || registry.extensionByPrototype.has(prototype);
  return taken ? 'its class is registered twice' : undefined;
}

function nameFault({ name }: ClassEntry, registry: Registry): string | undefined {
  if (typeof name !== 'string') return `expected a name, got ${typeof name}`;
  return registry.classByName.has(name) ? `the name ${name} is registered twice` : undefined;
}

function typeFault({ type }: ExtensionEntry, registry: Registry): string | undefined {
  if (!Number.isInteger(type) || type < 0 || type > 127) return `expected a type from 0 to 127, got ${String(type)}`;
  if (type === TAG_TYPE) return `type ${TAG_TYPE} marks this codec's own tagged values`;
  return registry.extensionByType.has(type) ? `type ${type} is registered twice` : undefined;
}

/** Runs one of the user's two functions, so that its failure names the class. */
export function runHook(entry: ClassEntry | ExtensionEntry, hook: 'encode' | 'decode', input: unknown): unknown {
  try {
    return entry[hook](input as never);
  } catch (cause) {
    const owner = 'name' in entry ? `class ${entry.name}` : `extension ${entry.type}`;
    const detail = cause instanceof Error ? `: ${cause.message}` : '';
    throw new CodecError('CLASS_FAILED', `the ${hook} function of ${owner} threw${detail}`, { cause });
  }
}

export function fromExtension(type: number, data: Uint8Array, registry: Registry): unknown {
  const entry = registry.extensionByType.get(type);
  return entry ? runHook(entry, 'decode', data) : new Extension(type, data);
}
