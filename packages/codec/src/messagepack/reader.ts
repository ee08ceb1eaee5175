// msgpackr's own reader cannot be made strict or exact from outside: it renames `__proto__`, accepts 0xc1, bad UTF-8
// and duplicate keys, has no depth limit, consults a global registry and compiles incoming records. Guarding it would
// take a full parse of its own, so this is that parse.
import { malformed } from '../codec-error.ts';
import { keepLayout } from '../keep-layout.ts';
import { copyBytes } from '../values/binary.ts';
import { Extension, TAG_TYPE, TIMESTAMP_TYPE, UNDEFINED_TYPE } from '../values/extension.ts';
import { addOwn } from '../values/properties.ts';
import { Reading } from '../values/reading.ts';
import { DEFAULT_SETTINGS } from '../values/settings.ts';
import { fromParts, mapFromParts, pairsToParts } from '../values/tagged.ts';
import { readShortText, readText, SHORT_TEXT_BYTES } from './text.ts';
import { dateFromTimestamp, uint32At } from './timestamp.ts';

// Numbers are read through a scratch view, since making a view of each small input costs more than decoding it.
const scratch = new DataView(new ArrayBuffer(8));

export class MessageReader extends Reading {
  read(): unknown {
    const value = this.value(0);
    if (this.position < this.end) throw malformed(`${this.end - this.position} bytes follow the value`);
    return value;
  }

  protected bin(start: number, end: number): Uint8Array {
    return copyBytes(this.bytes, start, end);
  }

  private value(depth: number): unknown {
    const format = this.bytes[this.take(1)];
    if (format < 0x80) return format;
    if (format < 0x90) return this.map(format - 0x80, depth);
    if (format < 0xa0) return this.array(format - 0x90, depth);
    if (format < 0xc0) return this.string(format - 0xa0);
    if (format >= 0xe0) return format - 0x100;
    switch (format) {
      case 0xc0:
        return null;
      case 0xc2:
        return false;
      case 0xc3:
        return true;
      case 0xc4:
      case 0xc5:
      case 0xc6:
        return this.bin(this.take(this.unsigned(format - 0xc4)), this.position);
      case 0xc7:
      case 0xc8:
      case 0xc9:
        return this.extension(this.unsigned(format - 0xc7));
      case 0xca:
        scratch.setUint32(0, this.unsigned(2));
        return scratch.getFloat32(0);
      case 0xcb:
        return this.eightBytes().getFloat64(0);
      case 0xcc:
      case 0xcd:
      case 0xce:
        return this.unsigned(format - 0xcc);
      case 0xcf:
        return narrow(this.eightBytes().getBigUint64(0));
      case 0xd0:
        return (this.unsigned(0) << 24) >> 24;
      case 0xd1:
        return (this.unsigned(1) << 16) >> 16;
      case 0xd2:
        return this.unsigned(2) | 0;
      case 0xd3:
        return narrow(this.eightBytes().getBigInt64(0));
      case 0xd4:
      case 0xd5:
      case 0xd6:
      case 0xd7:
      case 0xd8:
        return this.extension(1 << (format - 0xd4));
      case 0xd9:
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
        throw malformed(`byte ${this.position - 1} is 0xc1, which MessagePack never uses`);
    }
  }

  /** A big-endian integer of 2^scale bytes. */
  private unsigned(scale: number): number {
    const at = this.take(1 << scale);
    if (scale === 0) return this.bytes[at];
    return scale === 1 ? (this.bytes[at] << 8) | this.bytes[at + 1] : uint32At(this.bytes, at);
  }

  private eightBytes(): DataView {
    const at = this.take(8);
    scratch.setUint32(0, uint32At(this.bytes, at));
    scratch.setUint32(4, uint32At(this.bytes, at + 4));
    return scratch;
  }

  private string(size: number): string {
    const start = this.take(size);
    return size > SHORT_TEXT_BYTES
      ? readText(this.bytes, start, start + size)
      : readShortText(this.bytes, start, start + size);
  }

  private array(length: number, depth: number): unknown {
    this.enter(length, depth);
    const { bytes, position } = this;
    if (length === 0 || bytes[position] !== 0xd4 || bytes[position + 1] !== TAG_TYPE) return this.list(length, depth);
    const tag = bytes[this.take(3) + 2];
    return fromParts(tag, this.list(length - 1, depth), this.classes);
  }

  private list(length: number, depth: number): unknown[] {
    const list = new Array(length);
    for (let i = 0; i < length; i++) list[i] = this.value(depth + 1);
    return list;
  }

  /** An object, unless a key is not a string: then a Map, so that 1 and '1' stay apart. */
  private map(size: number, depth: number): unknown {
    this.enter(size, depth);
    const object: Record<string, unknown> = {};
    for (let i = 0; i < size; i++) {
      const key = this.value(depth + 1);
      if (typeof key !== 'string') {
        const parts = pairsToParts(Object.entries(object));
        return mapFromParts(parts.concat([key], this.list(2 * (size - i) - 1, depth)));
      }
      addOwn(object, key, this.value(depth + 1));
    }
    return object;
  }

  private extension(size: number): unknown {
    const at = this.take(size + 1);
    const type = (this.bytes[at] << 24) >> 24;
    if (type === UNDEFINED_TYPE && size === 1 && this.bytes[at + 1] === 0) return undefined;
    const data = copyBytes(this.bytes, at + 1, this.position);
    return (type === TIMESTAMP_TYPE && dateFromTimestamp(data)) || new Extension(type, data);
  }
}

keepLayout(new MessageReader(new Uint8Array(0), DEFAULT_SETTINGS));

function narrow(integer: bigint): number | bigint {
  const number = Number(integer);
  return Number.isSafeInteger(number) ? number : integer;
}
