// What MessagePack has no type for travels as a tag and a list of parts, in messages and frames alike.
import { CodecError, malformed } from '../codec-error.ts';
import { adoptBytes, isBytes } from './binary.ts';
import { errorFromParts } from './errors.ts';
import { Extension } from './extension.ts';
import { setOwn } from './properties.ts';
import { fromExtension, type Registry, runHook } from './registry.ts';

export const Tag = {
  map: 1,
  set: 2,
  error: 3,
  instance: 4,
  binary: 5,
  bigint: 6,
  date: 7,
  bareObject: 8,
  escapedString: 9,
  escapedKeys: 10,
  extension: 11,
  regExp: 12,
  url: 13,
  registeredExtension: 14,
  undefined: 15,
} as const;

export function pairsToParts(pairs: Iterable<[unknown, unknown]>): unknown[] {
  const parts: unknown[] = [];
  for (const [key, value] of pairs) parts.push(key, value);
  return parts;
}

export function mapFromParts(parts: unknown[]): Map<unknown, unknown> {
  const map = new Map<unknown, unknown>();
  refuseHugeCollection(parts.length / 2);
  for (let i = 0; i < parts.length; i += 2) map.set(parts[i], parts[i + 1]);
  if (map.size * 2 !== parts.length) throw malformed('a map has a duplicate key, or a key without a value');
  return map;
}

function setFromParts(parts: unknown[]): Set<unknown> {
  refuseHugeCollection(parts.length);
  const set = new Set(parts);
  if (set.size !== parts.length) throw malformed('a Set has a duplicate member');
  return set;
}

function refuseHugeCollection(size: number): void {
  if (size > 2 ** 24) throw new CodecError('TOO_LARGE', `${size} entries are more than a Map or Set can hold`);
}

function objectFromParts(object: Record<string, unknown>, parts: unknown[]): object {
  for (const [key, value] of mapFromParts(parts)) {
    if (typeof key !== 'string') throw malformed('an object has a key that is not a string');
    setOwn(object, key, value);
  }
  return object;
}

function parsed(fault: string, parse: () => unknown): unknown {
  try {
    return parse();
  } catch (cause) {
    throw malformed(fault, { cause });
  }
}

function bigintFromHex(hex: string): bigint {
  try {
    return hex[0] === '-' ? -BigInt(`0x${hex.slice(1)}`) : BigInt(`0x${hex}`);
  } catch {
    throw malformed('a bigint is not hexadecimal, or is larger than a bigint can be');
  }
}

function instanceFromParts(name: string, data: unknown, registry: Registry): unknown {
  const entry = registry.classByName.get(name);
  if (entry) return runHook(entry, 'decode', data);
  throw new CodecError('UNKNOWN_CLASS', `class ${JSON.stringify(name.slice(0, 100))} is not registered on this codec`);
}

/** The parts come from the wire, so nothing about them is taken on trust. */
export function fromParts(tag: number, parts: unknown[], registry: Registry): unknown {
  const first = parts[0];
  const second = parts[1];
  const count = parts.length;
  switch (tag) {
    case Tag.map:
      return mapFromParts(parts);
    case Tag.set:
      return setFromParts(parts);
    case Tag.bareObject:
      return objectFromParts(Object.create(null), parts);
    case Tag.escapedKeys:
      return objectFromParts({}, parts);
    case Tag.error:
      if (count === 3) return errorFromParts(parts);
      break;
    case Tag.instance:
      if (count === 2 && typeof first === 'string') return instanceFromParts(first, second, registry);
      break;
    case Tag.binary:
      if (count === 2 && isBytes(second)) return adoptBytes(second, first);
      break;
    case Tag.bigint:
      if (count === 1 && typeof first === 'string') return bigintFromHex(first);
      break;
    case Tag.date:
      if (count === 1 && typeof first === 'number') return new Date(first);
      break;
    case Tag.escapedString:
      if (count === 1 && typeof first === 'string' && first[0] === '"')
        return parsed('an escaped string is not JSON', () => JSON.parse(first));
      break;
    case Tag.extension:
      if (count === 2 && isExtensionType(first) && isBytes(second)) return new Extension(first, second);
      break;
    case Tag.registeredExtension:
      if (count === 2 && isExtensionType(first) && isBytes(second)) return fromExtension(first, second, registry);
      break;
    case Tag.regExp:
      if (count === 3 && typeof first === 'string' && typeof second === 'string') {
        return parsed('a RegExp is not valid in this runtime', () =>
          Object.assign(new RegExp(first, second), { lastIndex: parts[2] }),
        );
      }
      break;
    case Tag.url:
      if (count === 1 && typeof first === 'string') return parsed('a URL is not valid', () => new URL(first));
      break;
    case Tag.undefined:
      if (count === 0) return undefined;
  }
  throw malformed(`tag ${tag} is unknown or has the wrong parts`);
}

export function isExtensionType(type: unknown): type is number {
  return typeof type === 'number' && (type << 24) >> 24 === type;
}
