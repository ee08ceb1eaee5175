import { CodecError } from '../codec-error.ts';
import { keepLayout } from '../keep-layout.ts';
import { overLimit } from '../limits.ts';
import type { Extension } from '../values/extension.ts';
import { keyStep, partStep, within, withPath } from '../values/refusal.ts';
import { refuseHole, refuseNamedProperties, refuseSymbolKeys } from '../values/refused-properties.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { MAX_SHAPE_KEYS } from '../values/shapes.ts';
import { Tag } from '../values/tagged.ts';
import { peek, Walk } from '../values/walk.ts';
import {
  type Allocate,
  type Frame,
  type FrameOptions,
  INLINE_OPERANDS,
  MAX_FRAME_SHAPES,
  MIN_SEGMENT_BYTES,
  Op,
  TEXT_UNITS,
} from './format.ts';
import { writeHeader } from './header-writer.ts';
import { type Layout, layoutOf } from './layout.ts';
import { Output } from './output.ts';
import type { FieldSink } from './shape-compiler.ts';

let frames = 0;

class TapeWriter extends Walk implements FieldSink {
  private readonly frame = ++frames;
  private readonly tape = Output.take(this.limits);
  private readonly layouts: Layout[] = [];
  private readonly texts: string[] = [];
  private text = '';
  private textUnits = 0;
  private readonly segments: Uint8Array[] = [];
  private segmentBytes = 0;
  private lastLayout: Layout | undefined = undefined;

  write(value: unknown, allocate: Allocate | undefined): Frame {
    this.value(value, 0);
    this.closeText();
    const header = writeHeader(this.layouts, this.texts, this.tape, this.limits, allocate);
    this.tape.release();
    return { header, segments: this.segments };
  }

  private value(value: unknown, depth: number): void {
    if (typeof value === 'number') this.number(value);
    else if (typeof value === 'string') this.string(value);
    else if (typeof value === 'boolean') this.boolean(value);
    else if (value === null) this.tape.byte(Op.NULL);
    else if (value === undefined) this.tape.byte(Op.UNDEFINED);
    else if (typeof value === 'bigint') this.tagged(value, Tag.bigint, [value.toString(16)], depth);
    else this.composite(value, depth);
  }

  private withInteger(opcode: number, operand: number): void {
    const at = this.tape.reserve(5);
    this.tape.view.setUint8(at, opcode);
    this.tape.view.setInt32(at + 1, operand, true);
  }

  private withFloat(opcode: number, operand: number): void {
    const at = this.tape.reserve(9);
    this.tape.view.setUint8(at, opcode);
    this.tape.view.setFloat64(at + 1, operand, true);
  }

  boolean(value: boolean): void {
    this.tape.byte(value ? Op.TRUE : Op.FALSE);
  }

  number(value: number): void {
    if (!isInt32(value)) this.withFloat(Op.FLOAT64, value);
    else if (value >>> 0 < INLINE_OPERANDS) this.tape.byte(Op.SMALL_INTEGER + value);
    else this.withInteger(Op.INT32, value);
  }

  string(value: string): void {
    const { length } = value;
    if (length < INLINE_OPERANDS) this.tape.byte(Op.SHORT_STRING + length);
    else this.withInteger(Op.STRING, length);
    if (this.text.length + length > TEXT_UNITS) this.closeText();
    this.text += value;
  }

  private closeText(): void {
    if (this.text === '') return;
    this.textUnits += this.text.length;
    if (this.textUnits > this.limits.maxBytes) throw overLimit(this.limits, 'maxBytes');
    // Reading a character flattens the text, which frees its pieces while they are young.
    this.text.charCodeAt(0);
    this.texts.push(this.text);
    this.text = '';
  }

  protected array(array: unknown[], depth: number): void {
    const { length } = array;
    this.enter(array, depth);
    this.spend(length);
    if (length < 8 || !this.numberList(array, length)) this.elements(array, length, depth);
    refuseNamedProperties(array, length);
  }

  private elements(array: unknown[], length: number, depth: number): void {
    if (length < INLINE_OPERANDS) this.tape.byte(Op.SHORT_ARRAY + length);
    else this.withInteger(Op.ARRAY, length);
    let i = 0;
    let rowLayout: Layout | undefined;
    try {
      for (; i < length; i++) {
        const element = array[i];
        // Rows tend to have the shape of the one before, and confirming a shape is quicker than finding it.
        if (typeof element === 'object' && element !== null && rowLayout?.matches?.(element)) {
          refuseSymbolKeys(element);
          this.shaped(element as Record<string, unknown>, rowLayout, depth + 1);
          continue;
        }
        if (element === undefined) refuseHole(array, i);
        this.lastLayout = undefined;
        this.value(element, depth + 1);
        rowLayout = this.lastLayout;
      }
    } catch (thrown) {
      throw within(thrown, array, `[${i}]`);
    }
  }

  /** Writes nothing, and says so, unless every element is a number. */
  private numberList(array: unknown[], length: number): boolean {
    const first = peek(array);
    if (typeof first !== 'number') return false;
    return (isInt32(first) && this.int32List(array, length)) || this.float64List(array, length);
  }

  // Each kind of list has its own loop, so that the engine keeps its numbers unboxed.
  private int32List(array: unknown[], length: number): boolean {
    const start = this.openList(Op.INT32_LIST, length, 4);
    if (start < 0) return false;
    const { view } = this.tape;
    for (let i = 0; i < length; i++) {
      const element = array[i];
      if (typeof element !== 'number' || !isInt32(element)) return this.abandonList(start);
      view.setInt32(start + 4 * i, element, true);
    }
    return true;
  }

  private float64List(array: unknown[], length: number): boolean {
    const start = this.openList(Op.FLOAT64_LIST, length, 8);
    if (start < 0) return false;
    const { view } = this.tape;
    for (let i = 0; i < length; i++) {
      const element = array[i];
      if (typeof element !== 'number') return this.abandonList(start);
      view.setFloat64(start + 8 * i, element, true);
    }
    return true;
  }

  /** Returns where the elements go, or -1 if they would not fit: the array may still, as it need not be such a list. */
  private openList(opcode: number, length: number, width: number): number {
    if (this.tape.position + 5 + length * width > this.limits.maxBytes) return -1;
    this.withInteger(opcode, length);
    return this.tape.reserve(length * width);
  }

  private abandonList(start: number): false {
    this.tape.position = start - 5;
    return false;
  }

  protected object(object: Record<string, unknown>, depth: number): void {
    refuseSymbolKeys(object);
    const keys = Object.keys(object);
    const layout = keys.length > MAX_SHAPE_KEYS ? undefined : layoutOf(keys);
    if (layout === undefined) this.dictionary(object, keys, depth);
    else this.shaped(object, layout, depth);
    this.lastLayout = layout;
  }

  private shaped(object: Record<string, unknown>, layout: Layout, depth: number): void {
    if (layout.frame !== this.frame && !this.list(layout)) {
      this.dictionary(object, layout.keys, depth);
      return;
    }
    this.enter(object, depth);
    this.spend(layout.keys.length);
    this.withInteger(Op.OBJECT, layout.index);
    layout.write(this, object, depth + 1);
  }

  private dictionary(object: Record<string, unknown>, keys: string[], depth: number): void {
    this.enter(object, depth);
    this.spend(keys.length);
    this.withInteger(Op.DICTIONARY, keys.length);
    for (const key of keys) {
      this.string(key);
      this.field(object, key, object[key], depth + 1);
    }
  }

  field(object: object, key: string, value: unknown, depth: number): void {
    try {
      this.value(value, depth);
    } catch (thrown) {
      throw within(thrown, object, keyStep(key));
    }
  }

  /** Adds a shape to the header, if there is room. */
  private list(layout: Layout): boolean {
    if (this.layouts.length === MAX_FRAME_SHAPES) return false;
    layout.frame = this.frame;
    layout.index = this.layouts.push(layout) - 1;
    return true;
  }

  protected binary(bytes: Uint8Array, type: number): void {
    if (bytes.length < MIN_SEGMENT_BYTES) {
      this.withInteger(Op.BINARY, bytes.length);
      this.tape.byte(type);
      this.tape.append(bytes);
      return;
    }
    this.segmentBytes += bytes.length;
    if (this.segmentBytes > this.limits.maxSegmentBytes) throw overLimit(this.limits, 'maxSegmentBytes');
    this.withFloat(Op.SEGMENT, bytes.length);
    this.tape.byte(type);
    this.segments.push(bytes);
  }

  protected date(date: Date): void {
    this.withFloat(Op.DATE, date.getTime());
  }

  protected extension(extension: Extension, depth: number): void {
    this.tagged(extension, Tag.extension, [extension.type, extension.data], depth);
  }

  protected registered(source: object, type: number, data: Uint8Array, depth: number): void {
    this.tagged(source, Tag.registeredExtension, [type, data], depth);
  }

  protected tagged(source: unknown, tag: number, parts: unknown[], depth: number): void {
    this.enter(source, depth);
    this.spend(parts.length);
    this.withInteger(Op.TAGGED, parts.length);
    this.tape.byte(tag);
    let i = 0;
    try {
      for (; i < parts.length; i++) this.value(parts[i], depth + 1);
    } catch (thrown) {
      throw within(thrown, source, partStep(tag, parts, i));
    }
  }
}

keepLayout(new TapeWriter(DEFAULT_SETTINGS));

function isInt32(value: number): boolean {
  return (value | 0) === value && !Object.is(value, -0);
}

export function writeFrame(value: unknown, settings: Settings, allocate?: Allocate): Frame {
  if (settings.portable)
    throw new CodecError('UNSUPPORTED', 'a portable codec writes no frames, which only this package reads');
  try {
    return new TapeWriter(settings).write(value, allocate);
  } catch (thrown) {
    throw withPath(thrown);
  }
}

/** The header is the caller's own. The segments are views of the value: send or copy them before it changes. */
export function encodeFrame(value: unknown, options?: FrameOptions): Frame {
  return writeFrame(value, DEFAULT_SETTINGS, options?.allocate);
}
