import { CodecError } from '../codec-error.ts';
import { keepLayout } from '../keep-layout.ts';
import { overLimit } from '../limits.ts';
import { BINARY_TYPES, UINT8_ARRAY } from '../values/binary.ts';
import { type Extension, TAG_TYPE, TIMESTAMP_TYPE, UNDEFINED_TYPE } from '../values/extension.ts';
import { keyStep, partStep, within, withPath } from '../values/refusal.ts';
import { refuseHole, refuseNamedProperties, refuseSymbolKeys } from '../values/refused-properties.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { pairsToParts, Tag } from '../values/tagged.ts';
import { peek, Walk } from '../values/walk.ts';
import { canonical, packNumbers } from './number-run.ts';
import { Packer } from './packer.ts';
import { timestampFromDate } from './timestamp.ts';

const NEGATIVE_ZERO = Uint8Array.of(0xcb, 0x80, 0, 0, 0, 0, 0, 0, 0);
/** In a shorter array, numbers cost less one by one. */
const NUMBER_RUN_LENGTH = 16;
/** An object with more keys may be a hash table, over which for-in is slow. */
const FEW_KEYS = 16;
const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

const TAGGED_KINDS: Record<number, string> = {
  [Tag.map]: 'a Map',
  [Tag.set]: 'a Set',
  [Tag.error]: 'an Error',
  [Tag.instance]: 'a class that is registered by name',
  [Tag.bigint]: 'a bigint that is a safe integer or is beyond 64 bits',
  [Tag.date]: 'an invalid Date',
  [Tag.bareObject]: 'an object without a prototype',
  [Tag.escapedString]: 'a lone surrogate',
  [Tag.escapedKeys]: 'a key with a lone surrogate',
  [Tag.extension]: 'an Extension whose type is reserved or has another meaning',
  [Tag.regExp]: 'a RegExp',
  [Tag.url]: 'a URL',
  [Tag.undefined]: 'undefined',
};

function notPortable(tag: number, parts: unknown[]): CodecError {
  const kind = TAGGED_KINDS[tag] ?? `${BINARY_TYPES[parts[0] as number]} as such, only a plain Uint8Array`;
  return new CodecError('UNSUPPORTED', `a portable codec cannot encode ${kind}`);
}

/** Checks a value, and passes it to msgpackr in the pieces that it packs faithfully. */
class MessageWriter extends Walk {
  private readonly packer = new Packer();
  /** A lower bound on the output, to refuse an oversized value before the packer allocates for it. */
  private weight = 0;

  write(value: unknown): Uint8Array<ArrayBuffer> {
    return this.packer.run(() => this.value(value, 0), this.limits);
  }

  private value(value: unknown, depth: number): void {
    if (typeof value === 'string') this.string(value, depth);
    else if (typeof value === 'number') this.number(value);
    else if (typeof value === 'boolean' || value === null) this.packer.pack(value);
    else if (value === undefined) this.undefined(depth);
    else if (typeof value === 'bigint') this.bigint(value, depth);
    else this.composite(value, depth);
  }

  private weigh(bytes: number): void {
    this.weight += bytes;
    if (this.weight > this.limits.maxBytes) throw overLimit(this.limits, 'maxBytes');
  }

  /** UTF-8 has no spelling for a lone surrogate, but JSON does. */
  private string(value: string, depth: number): void {
    this.weigh(value.length);
    if (value.isWellFormed()) this.packer.pack(value);
    else this.tagged(value, Tag.escapedString, [JSON.stringify(value)], depth);
  }

  private number(value: number): void {
    if (Object.is(value, -0)) this.packer.bytes(NEGATIVE_ZERO);
    // msgpackr writes an integer beyond 32 bits as a float, which a typed language does not read as an integer.
    else if ((value | 0) !== value && this.settings.portable && isWideInteger(value)) this.packer.pack(BigInt(value));
    else this.packer.pack(canonical(value));
  }

  private undefined(depth: number): void {
    const { portable, registry } = this.settings;
    if (portable || registry.extensionByType.has(UNDEFINED_TYPE)) this.tagged(undefined, Tag.undefined, [], depth);
    else this.packer.pack(undefined);
  }

  /** A 64-bit integer decodes as a bigint only where a number would be inexact. The rest need a tag. */
  private bigint(value: bigint, depth: number): void {
    const native = value > 0n ? value > MAX_SAFE && value < 2n ** 64n : value < -MAX_SAFE && value >= -(2n ** 63n);
    if (native) this.packer.pack(value);
    else this.tagged(value, Tag.bigint, [value.toString(16)], depth);
  }

  protected array(array: unknown[], depth: number): void {
    const { length } = array;
    this.enter(array, depth);
    this.spend(length);
    this.packer.array(length);
    const hasRun = length >= NUMBER_RUN_LENGTH && !this.settings.portable && typeof peek(array) === 'number';
    let i = hasRun ? packNumbers(this.packer, array, length) : 0;
    try {
      for (; i < length; i++) {
        const element = array[i];
        if (element === undefined) refuseHole(array, i);
        this.value(element, depth + 1);
      }
    } catch (thrown) {
      throw within(thrown, array, `[${i}]`);
    }
    refuseNamedProperties(array, length);
  }

  protected object(object: Record<string, unknown>, depth: number): void {
    refuseSymbolKeys(object);
    // Decoders for JavaScript refuse or rename it.
    if (this.settings.portable && Object.prototype.propertyIsEnumerable.call(object, '__proto__')) {
      throw new CodecError('UNSUPPORTED', 'a portable codec cannot encode the key __proto__');
    }
    const keys = Object.keys(object);
    let keyUnits = 0;
    for (let i = 0; i < keys.length; i++) {
      if (!isWellFormedKey(keys[i], depth, i)) {
        this.tagged(object, Tag.escapedKeys, pairsToParts(Object.entries(object)), depth);
        return;
      }
      keyUnits += keys[i].length;
    }
    this.weigh(keyUnits);
    this.enter(object, depth);
    this.spend(keys.length);
    const { packer } = this;
    packer.map(keys.length);
    let i = 0;
    try {
      // for-in reads a value without looking its key up. It parts from `keys` at an inherited or a deleted one.
      if (keys.length <= FEW_KEYS) {
        for (const key in object) {
          if (key !== keys[i]) break;
          packer.pack(key);
          this.value(object[key], depth + 1);
          i++;
        }
      }
      for (; i < keys.length; i++) {
        packer.pack(keys[i]);
        this.value(object[keys[i]], depth + 1);
      }
    } catch (thrown) {
      throw within(thrown, object, keyStep(keys[i]));
    }
  }

  protected binary(bytes: Uint8Array, type: number, depth: number): void {
    this.weigh(bytes.length);
    if (type !== UINT8_ARRAY) {
      this.openTag(bytes, Tag.binary, [type, bytes], depth);
      this.packer.pack(type);
    }
    this.packer.bin(bytes);
  }

  protected date(date: Date, depth: number): void {
    if (Number.isNaN(date.getTime())) this.tagged(date, Tag.date, [Number.NaN], depth);
    else this.packer.ext(TIMESTAMP_TYPE, timestampFromDate(date));
  }

  protected extension(extension: Extension, depth: number): void {
    const { type, data } = extension;
    // Written bare, these would come back as something else.
    const taken =
      type === TIMESTAMP_TYPE ||
      this.settings.registry.extensionByType.has(type) ||
      (data.length === 1 && (type === TAG_TYPE || (type === UNDEFINED_TYPE && data[0] === 0)));
    // MessagePack reserves the negative types, and other decoders may refuse them.
    if (taken || (type < 0 && this.settings.portable)) this.tagged(extension, Tag.extension, [type, data], depth);
    else this.registered(extension, type, data);
  }

  protected registered(_source: object, type: number, data: Uint8Array): void {
    this.weigh(data.length);
    this.packer.ext(type, data);
  }

  private openTag(source: unknown, tag: number, parts: unknown[], depth: number): void {
    if (this.settings.portable) throw notPortable(tag, parts);
    this.enter(source, depth);
    this.spend(parts.length + 1);
    this.packer.array(parts.length + 1);
    this.packer.head(0xd4, (TAG_TYPE << 8) | tag, 2);
  }

  protected tagged(source: unknown, tag: number, parts: unknown[], depth: number): void {
    this.openTag(source, tag, parts, depth);
    let i = 0;
    try {
      for (; i < parts.length; i++) this.value(parts[i], depth + 1);
    } catch (thrown) {
      throw within(thrown, source, partStep(tag, parts, i));
    }
  }
}

keepLayout(new MessageWriter(DEFAULT_SETTINGS));

const CHECKED_KEY_UNITS = 64;
/** By depth and place. A key tends to be where it was in the last object, and comparing is cheaper than checking. */
const checkedKeys: string[] = new Array(128).fill('');

function isWellFormedKey(key: string, depth: number, index: number): boolean {
  const slot = (16 * depth + index) & 127;
  if (checkedKeys[slot] === key) return true;
  if (!key.isWellFormed()) return false;
  if (key.length <= CHECKED_KEY_UNITS) checkedKeys[slot] = key;
  return true;
}

function isWideInteger(value: number): boolean {
  return (value >= 2 ** 32 || value < -(2 ** 31)) && Number.isSafeInteger(value);
}

export function writeMessage(value: unknown, settings: Settings): Uint8Array<ArrayBuffer> {
  try {
    return new MessageWriter(settings).write(value);
  } catch (thrown) {
    throw withPath(thrown);
  }
}

/** One MessagePack message, in memory that is the caller's own. */
export function encode(value: unknown): Uint8Array<ArrayBuffer> {
  return writeMessage(value, DEFAULT_SETTINGS);
}
