import { keepLayout } from '../keep-layout.ts';
import { overLimit } from '../limits.ts';
import { UINT8_ARRAY } from '../values/binary.ts';
import { type Extension, TAG_TYPE, TIMESTAMP_TYPE, UNDEFINED_TYPE } from '../values/extension.ts';
import { refuseHole, refuseNamedProperties, refuseSymbolKeys, setOwn } from '../values/properties.ts';
import { keyStep, partStep, within, withPath } from '../values/refusal.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { pairsToParts, Tag } from '../values/tagged.ts';
import { Walk } from '../values/walk.ts';
import { bin, ext, pack, Verbatim } from './packer.ts';
import { timestampFromDate } from './timestamp.ts';

const NEGATIVE_ZERO = new Verbatim([0xcb, 0x80, 0, 0, 0, 0, 0, 0, 0]);
const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

function marker(tag: number): Verbatim {
  return new Verbatim([0xd4, TAG_TYPE, tag]);
}

/** UTF-8 has no spelling for a lone surrogate, but JSON does. */
export function lowerString(text: string): unknown {
  return text.isWellFormed() ? text : [marker(Tag.escapedString), JSON.stringify(text)];
}

/**
 * Copies a value into the subset that msgpackr packs faithfully. Being a copy, it reads each getter once, so what was
 * checked is what gets packed.
 */
class Lowering extends Walk<unknown> {
  /** A lower bound on the output, to refuse an oversized value before the packer allocates for it. */
  private bytes = 0;

  value(value: unknown, depth: number): unknown {
    if (typeof value === 'string') {
      this.weigh(value.length);
      return value.isWellFormed() ? value : this.tagged(value, Tag.escapedString, [JSON.stringify(value)], depth);
    }
    if (typeof value === 'number') return Object.is(value, -0) ? NEGATIVE_ZERO : value;
    if (typeof value === 'boolean' || value === undefined || value === null) return value;
    return typeof value === 'bigint' ? this.bigint(value, depth) : this.composite(value, depth);
  }

  private weigh(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes > this.limits.maxBytes) throw overLimit(this.limits, 'maxBytes');
  }

  /** A 64-bit integer decodes as a bigint only where a number would be inexact. The rest need a tag. */
  private bigint(value: bigint, depth: number): unknown {
    const native = value > 0n ? value > MAX_SAFE && value < 2n ** 64n : value < -MAX_SAFE && value >= -(2n ** 63n);
    return native ? value : this.tagged(value, Tag.bigint, [value.toString(16)], depth);
  }

  protected array(array: unknown[], depth: number): unknown {
    const { length } = array;
    this.enter(array, depth);
    this.spend(length);
    const copy = new Array(length);
    let i = 0;
    try {
      for (; i < length; i++) {
        const element = array[i];
        if (element === undefined) refuseHole(array, i);
        copy[i] = this.value(element, depth + 1);
      }
    } catch (thrown) {
      throw within(thrown, array, `[${i}]`);
    }
    refuseNamedProperties(array, length);
    return copy;
  }

  protected object(object: Record<string, unknown>, depth: number): unknown {
    refuseSymbolKeys(object);
    const keys = Object.keys(object);
    for (const key of keys) {
      if (!key.isWellFormed()) return this.tagged(object, Tag.escapedKeys, pairsToParts(Object.entries(object)), depth);
      this.weigh(key.length);
    }
    this.enter(object, depth);
    this.spend(keys.length);
    const copy: Record<string, unknown> = {};
    let i = 0;
    try {
      for (; i < keys.length; i++) setOwn(copy, keys[i], this.value(object[keys[i]], depth + 1));
    } catch (thrown) {
      throw within(thrown, object, keyStep(keys[i]));
    }
    // msgpackr picks a form by `constructor`. It packs a Map as it does an object, whatever the keys.
    return copy.constructor === Object ? copy : new Map(Object.entries(copy));
  }

  protected binary(bytes: Uint8Array, type: number, depth: number): unknown {
    if (type !== UINT8_ARRAY) return this.tagged(bytes, Tag.binary, [type, bytes], depth);
    this.weigh(bytes.length);
    return bin(bytes);
  }

  protected date(date: Date, depth: number): unknown {
    if (Number.isNaN(date.getTime())) return this.tagged(date, Tag.date, [Number.NaN], depth);
    return ext(TIMESTAMP_TYPE, timestampFromDate(date));
  }

  protected extension(extension: Extension, depth: number): unknown {
    const { type, data } = extension;
    // Written bare, these would come back as something else.
    const taken =
      type === TIMESTAMP_TYPE ||
      (data.length === 1 && (type === TAG_TYPE || (type === UNDEFINED_TYPE && data[0] === 0)));
    if (taken) return this.tagged(extension, Tag.extension, [type, data], depth);
    this.weigh(data.length);
    return ext(type, data);
  }

  protected tagged(source: unknown, tag: number, parts: unknown[], depth: number): unknown {
    this.enter(source, depth);
    this.spend(parts.length + 1);
    const copy: unknown[] = [marker(tag)];
    try {
      for (const part of parts) copy.push(this.value(part, depth + 1));
    } catch (thrown) {
      throw within(thrown, source, partStep(tag, parts, copy.length - 1));
    }
    return copy;
  }
}

keepLayout(new Lowering(DEFAULT_SETTINGS));

export function writeMessage(value: unknown, settings: Settings): Uint8Array {
  try {
    return pack(new Lowering(settings).value(value, 0), settings.limits);
  } catch (thrown) {
    throw withPath(thrown);
  }
}
