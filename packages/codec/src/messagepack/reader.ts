// msgpackr's own reader cannot be made strict or exact from outside: it renames `__proto__`, accepts 0xc1, bad UTF-8
// and duplicate keys, has no depth limit, consults a global registry and compiles incoming records. Guarding it would
// take a full parse of its own, so this is that parse.
import { malformed, neverUsed } from '../codec-error.ts';
import { keepLayout } from '../keep-layout.ts';
import { type Bytes, copyBytes, toBytes } from '../values/binary.ts';
import { TAG_TYPE, TIMESTAMP_TYPE, UNDEFINED_TYPE } from '../values/extension.ts';
import { allocateMemory, type Memory } from '../values/memory.ts';
import { addOwn, setOwn } from '../values/properties.ts';
import { Reading, readInput } from '../values/reading.ts';
import { fromExtension } from '../values/registry.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { emptyShape, MAX_SHAPE_KEYS, type Shape } from '../values/shapes.ts';
import { fromParts, mapFromParts, pairsToParts } from '../values/tagged.ts';
import { knownKey, learnKey } from './keys.ts';
import { blankedStretch, readLongText, readText, SHORT_TEXT_BYTES, surplusBytes } from './text.ts';
import { dateFromTimestamp } from './timestamp.ts';
import { isString, unsignedAt } from './tokens.ts';

/** From this length, an array that starts with a float is worth a loop of its own. */
const FLOAT_LIST_LENGTH = 4;
const INTEGER_LIST_LENGTH = 16;

function isUnsigned(format: number): boolean {
  return format < 0x80 || (format >= 0xcc && format <= 0xce);
}

export class MessageReader extends Reading {
  /** The decoded stretch, which ends at the byte `textEnd`. */
  private text = '';
  private textEnd = 0;
  /** Subtracted from a byte's position, this gives its place in the text. */
  private textShift = 0;
  /** By how much the bytes that are left of the stretch outnumber their units. */
  private textSurplus = 0;
  /** The key that `key` last read and found no shape for. */
  private strayKey: unknown = undefined;

  read(): unknown {
    const value = this.value(0);
    this.finish();
    return value;
  }

  protected finish(): void {
    if (this.position < this.end) throw malformed(`${this.end - this.position} bytes follow the value`);
  }

  protected value(depth: number): unknown {
    const format = this.bytes[this.take(1)];
    if (format < 0x80) return format;
    if (format < 0x90) return this.map(format - 0x80, depth);
    if (format < 0xa0) return this.array(format - 0x90, depth);
    if (format < 0xc0) return this.string(format - 0xa0);
    switch (format) {
      case 0xc0:
        return null;
      case 0xc2:
        return false;
      case 0xc3:
        return true;
      case 0xcb:
        return this.view.getFloat64(this.take(8));
      case 0xcc:
        return this.bytes[this.take(1)];
      case 0xcd:
        return this.view.getUint16(this.take(2));
      case 0xce:
        return this.view.getUint32(this.take(4));
      case 0xd9:
        return this.string(this.bytes[this.take(1)]);
      default:
        return format >= 0xe0 ? format - 0x100 : this.rarerValue(format, depth);
    }
  }

  private rarerValue(format: number, depth: number): unknown {
    const { view } = this;
    switch (format) {
      case 0xc4:
      case 0xc5:
      case 0xc6:
        return copyBytes(this.bytes, this.take(this.unsigned(format - 0xc4)), this.position);
      case 0xc7:
      case 0xc8:
      case 0xc9:
        return this.extension(this.unsigned(format - 0xc7));
      case 0xca:
        return view.getFloat32(this.take(4));
      case 0xcf:
        return this.int64(false);
      case 0xd0:
        return view.getInt8(this.take(1));
      case 0xd1:
        return view.getInt16(this.take(2));
      case 0xd2:
        return view.getInt32(this.take(4));
      case 0xd3:
        return this.int64(true);
      case 0xd4:
      case 0xd5:
      case 0xd6:
      case 0xd7:
      case 0xd8:
        return this.extension(1 << (format - 0xd4));
      case 0xda:
      case 0xdb:
        return this.string(this.unsigned(format - 0xd9));
      case 0xdc:
      case 0xdd:
        return this.array(this.unsigned(format - 0xdb), depth);
      case 0xde:
      case 0xdf:
        return this.map(this.unsigned(format - 0xdd), depth);
      default:
        throw neverUsed(this.position - 1);
    }
  }

  protected unsigned(scale: number): number {
    return unsignedAt(this.view, this.take(1 << scale), scale);
  }

  /** A number where that is exact. */
  private int64(signed: boolean): number | bigint {
    const { view } = this;
    const at = this.take(8);
    const number = (signed ? view.getInt32(at) : view.getUint32(at)) * 2 ** 32 + view.getUint32(at + 4);
    if (Number.isSafeInteger(number)) return number;
    return signed ? view.getBigInt64(at) : view.getBigUint64(at);
  }

  private string(size: number): string {
    const start = this.take(size);
    const end = start + size;
    if (end > this.textEnd) {
      if (size > SHORT_TEXT_BYTES) return readLongText(this.bytes, start, end);
      this.openStretch(start, size);
    }
    const first = start - this.textShift;
    if (this.textSurplus > 0) {
      const surplus = surplusBytes(this.view, start, end);
      this.textShift += surplus;
      this.textSurplus -= surplus;
    }
    return this.text.slice(first, end - this.textShift);
  }

  private openStretch(start: number, size: number): void {
    const stretch = blankedStretch(this.bytes, this.view, start, size, this.end);
    this.text = readText(stretch);
    this.textEnd = start + stretch.length;
    this.textShift = start;
    this.textSurplus = stretch.length - this.text.length;
  }

  private array(length: number, depth: number): unknown {
    this.enter(length, depth);
    if (length === 0) return [];
    const { bytes, position } = this;
    if (bytes[position] === 0xcb && length >= FLOAT_LIST_LENGTH) return this.floats(length, depth);
    if (length >= INTEGER_LIST_LENGTH && isUnsigned(bytes[position])) return this.integers(length, depth);
    if (bytes[position] !== 0xd4 || bytes[position + 1] !== TAG_TYPE) return this.list(length, depth);
    const tag = bytes[this.take(3) + 2];
    return fromParts(tag, this.list(length - 1, depth), this.registry);
  }

  private list(length: number, depth: number): unknown[] {
    const list = new Array(length);
    for (let i = 0; i < length; i++) list[i] = this.value(depth + 1);
    return list;
  }

  /** Apart from `list`, whose loop would turn an array of numbers into one of boxes. */
  private fill(list: unknown[], from: number, depth: number): unknown[] {
    for (let i = from; i < list.length; i++) list[i] = this.value(depth + 1);
    return list;
  }

  /** A loop that meets only numbers keeps them unboxed. */
  private floats(length: number, depth: number): unknown[] {
    const { bytes, view, end } = this;
    const floats = new Array(length);
    for (let i = 0; i < length; i++) {
      const at = this.position;
      if (at + 9 <= end && bytes[at] === 0xcb) {
        floats[i] = view.getFloat64(at + 1);
        this.position = at + 9;
        continue;
      }
      const value = this.value(depth + 1);
      if (typeof value !== 'number') return floats.slice(0, i).concat([value], this.list(length - i - 1, depth));
      floats[i] = value;
    }
    return floats;
  }

  private integers(length: number, depth: number): unknown[] {
    const { bytes, view, end } = this;
    const list = new Array(length);
    let at = this.position;
    let i = 0;
    for (; i < length && at + 5 <= end; i++) {
      const format = bytes[at];
      if (format < 0x80) {
        list[i] = format;
        at += 1;
      } else if (format >= 0xcc && format <= 0xce) {
        // One read and a shift serve all three widths, with no branch to mispredict.
        const size = 1 << (format - 0xcc);
        const integer = view.getUint32(at + 1) >>> (32 - 8 * size);
        if (integer >= 2 ** 30) break;
        list[i] = integer;
        at += 1 + size;
      } else {
        break;
      }
    }
    this.position = at;
    return this.fill(list, i, depth);
  }

  /** Reads a key, and returns `shape` followed by it. Where there is no such shape, the key is left in `strayKey`. */
  protected key(shape: Shape, depth: number): Shape | undefined {
    const known = knownKey(shape, this.view, this.position, this.end);
    if (known === undefined) return this.newKey(shape, depth);
    this.position += known.wireSize;
    return known;
  }

  private newKey(shape: Shape, depth: number): Shape | undefined {
    const start = this.position;
    const key = this.value(depth);
    const longer = typeof key === 'string' ? shape.with(key) : undefined;
    if (longer === undefined) this.strayKey = key;
    // Stepping over a key leaves `textShift` right only if its bytes and units are as many.
    else if (isString(this.bytes[start]) && !/[^\0-\x7f]/.test(longer.key)) {
      learnKey(shape, longer, this.view, start, this.position);
    }
    return longer;
  }

  private map(size: number, depth: number): unknown {
    this.enter(size, depth);
    // Without a prototype, a large one is a hash table from the start and skips a layout for each key.
    if (size > MAX_SHAPE_KEYS) return this.dictionary(Object.create(null), this.value(depth + 1), size, depth);
    const object: Record<string, unknown> = {};
    let shape: Shape | undefined = emptyShape();
    for (let i = 0; i < size; i++) {
      shape = this.key(shape, depth + 1);
      if (shape === undefined) return this.dictionary(object, this.strayKey, size - i, depth);
      setOwn(object, shape.key, this.value(depth + 1));
    }
    return object;
  }

  /** Reads the entries that are `left`, from after the first one's key. A key that is not a string makes a Map. */
  private dictionary(object: Record<string, unknown>, firstKey: unknown, left: number, depth: number): unknown {
    let key = firstKey;
    let rest = left;
    for (; typeof key === 'string'; key = this.value(depth + 1)) {
      addOwn(object, key, this.value(depth + 1));
      if (--rest === 0) return Object.setPrototypeOf(object, Object.prototype);
    }
    return mapFromParts(pairsToParts(Object.entries(object)).concat([key], this.list(2 * rest - 1, depth)));
  }

  private extension(size: number): unknown {
    const at = this.take(size + 1);
    const type = this.view.getInt8(at);
    const isUndefined = type === UNDEFINED_TYPE && size === 1 && this.bytes[at + 1] === 0;
    if (isUndefined && !this.registry.extensionByType.has(type)) return undefined;
    const date = type === TIMESTAMP_TYPE && dateFromTimestamp(this.view, at + 1, size);
    return date || fromExtension(type, copyBytes(this.bytes, at + 1, this.position), this.registry);
  }
}

keepLayout(new MessageReader(allocateMemory(0), 0, 0, DEFAULT_SETTINGS.limits, DEFAULT_SETTINGS.registry));

function read(memory: Memory, size: number, { limits, registry }: Settings): unknown {
  return new MessageReader(memory, 0, size, limits, registry).read();
}

export function readMessage(input: Bytes, settings: Settings): unknown {
  return readInput(toBytes(input), settings, read, undefined);
}

/** The result shares no memory with `bytes`. */
export function decode(bytes: Bytes): unknown {
  return readMessage(bytes, DEFAULT_SETTINGS);
}
