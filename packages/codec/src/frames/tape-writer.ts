import { keepLayout } from '../keep-layout.ts';
import { overLimit } from '../limits.ts';
import { lowerString } from '../messagepack/lowering.ts';
import { type Allocate, bin, pack } from '../messagepack/packer.ts';
import type { Extension } from '../values/extension.ts';
import { refuseHole, refuseNamedProperties, refuseSymbolKeys } from '../values/properties.ts';
import { keyStep, partStep, within, withPath } from '../values/refusal.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { Tag } from '../values/tagged.ts';
import { Walk } from '../values/walk.ts';
import * as Op from './format.ts';
import type { FieldSink } from './shape-compiler.ts';
import { type Shape, shapeOf } from './shapes.ts';

interface Tape {
  bytes: Uint8Array;
  view: DataView;
}

function allocateTape(size: number): Tape {
  const bytes = new Uint8Array(size);
  return { bytes, view: new DataView(bytes.buffer) };
}

const KEPT_TAPE_BYTES = 2 ** 22;
/** The tape of the last frame. A writer takes it, so a frame encoded from inside another gets its own. */
let spareTape: Tape | undefined;
let frames = 0;

class TapeWriter extends Walk<void> implements FieldSink {
  private readonly frame = ++frames;
  private memory = spareTape ?? allocateTape(8192);
  private tape = this.memory.view;
  private capacity = this.memory.bytes.length;
  private position = 0;
  private readonly shapes: unknown[] = [];
  private readonly texts: unknown[] = [];
  private text = '';
  private textUnits = 0;
  private readonly segments: Uint8Array[] = [];
  private segmentBytes = 0;
  private lastShape: Shape | undefined = undefined;

  write(value: unknown, allocate: Allocate | undefined): Op.Frame {
    spareTape = undefined;
    this.value(value, 0);
    this.closeText();
    const tape = this.memory.bytes.subarray(0, this.position);
    const header = pack([Op.FRAME_VERSION, this.shapes, this.texts, bin(tape)], this.limits, allocate);
    if (this.capacity <= KEPT_TAPE_BYTES) spareTape = this.memory;
    return { header, segments: this.segments };
  }

  private value(value: unknown, depth: number): void {
    if (typeof value === 'number') this.number(value);
    else if (typeof value === 'string') this.string(value);
    else if (typeof value === 'boolean') this.boolean(value);
    else if (value === null) this.opcode(Op.NULL);
    else if (value === undefined) this.opcode(Op.UNDEFINED);
    else if (typeof value === 'bigint') this.tagged(value, Tag.bigint, [value.toString(16)], depth);
    else this.composite(value, depth);
  }

  /** Returns where the `size` new bytes start. It may replace `this.tape`. */
  private reserve(size: number): number {
    const start = this.position;
    if (start + size > this.capacity) this.grow(start + size);
    this.position = start + size;
    return start;
  }

  private grow(needed: number): void {
    if (needed > this.limits.maxBytes) throw overLimit(this.limits, 'maxBytes');
    const larger = allocateTape(Math.min(needed * 2, this.limits.maxBytes));
    larger.bytes.set(this.memory.bytes.subarray(0, this.position));
    this.memory = larger;
    this.tape = larger.view;
    this.capacity = larger.bytes.length;
  }

  private opcode(opcode: number): void {
    const at = this.reserve(1);
    this.tape.setUint8(at, opcode);
  }

  private withInteger(opcode: number, operand: number): void {
    const at = this.reserve(5);
    this.tape.setUint8(at, opcode);
    this.tape.setInt32(at + 1, operand, true);
  }

  private withFloat(opcode: number, operand: number): void {
    const at = this.reserve(9);
    this.tape.setUint8(at, opcode);
    this.tape.setFloat64(at + 1, operand, true);
  }

  boolean(value: boolean): void {
    this.opcode(value ? Op.TRUE : Op.FALSE);
  }

  number(value: number): void {
    if (!isInt32(value)) this.withFloat(Op.FLOAT64, value);
    else if (value >>> 0 < Op.INLINE_OPERANDS) this.opcode(Op.SMALL_INTEGER + value);
    else this.withInteger(Op.INT32, value);
  }

  string(value: string): void {
    const { length } = value;
    if (length < Op.INLINE_OPERANDS) this.opcode(Op.SHORT_STRING + length);
    else this.withInteger(Op.STRING, length);
    if (this.text.length + length > Op.TEXT_UNITS) this.closeText();
    this.text += value;
  }

  private closeText(): void {
    if (this.text === '') return;
    this.texts.push(this.weighed(this.text));
    this.text = '';
  }

  private weighed(text: string): unknown {
    this.textUnits += text.length;
    if (this.textUnits > this.limits.maxBytes) throw overLimit(this.limits, 'maxBytes');
    return lowerString(text);
  }

  protected array(array: unknown[], depth: number): void {
    const { length } = array;
    this.enter(array, depth);
    this.spend(length);
    if (length < 8 || !this.numberList(array, length)) this.elements(array, length, depth);
    refuseNamedProperties(array, length);
  }

  private elements(array: unknown[], length: number, depth: number): void {
    if (length < Op.INLINE_OPERANDS) this.opcode(Op.SHORT_ARRAY + length);
    else this.withInteger(Op.ARRAY, length);
    let i = 0;
    let rowShape: Shape | undefined;
    try {
      for (; i < length; i++) {
        const element = array[i];
        // Rows tend to have the shape of the one before, and confirming a shape is quicker than finding it.
        if (typeof element === 'object' && element !== null && rowShape?.matches?.(element)) {
          refuseSymbolKeys(element);
          this.shaped(element as Record<string, unknown>, rowShape, depth + 1);
          continue;
        }
        if (element === undefined) refuseHole(array, i);
        this.lastShape = undefined;
        this.value(element, depth + 1);
        rowShape = this.lastShape;
      }
    } catch (thrown) {
      throw within(thrown, array, `[${i}]`);
    }
  }

  /** Writes nothing, and says so, unless every element is a number. */
  private numberList(array: unknown[], length: number): boolean {
    let integers = true;
    for (let i = 0; i < length; i++) {
      const element = array[i];
      if (typeof element !== 'number') return false;
      integers &&= isInt32(element);
    }
    this.withInteger(integers ? Op.INT32_LIST : Op.FLOAT64_LIST, length);
    const at = this.reserve(length * (integers ? 4 : 8));
    const { tape } = this;
    if (integers) for (let i = 0; i < length; i++) tape.setInt32(at + 4 * i, array[i] as number, true);
    else for (let i = 0; i < length; i++) tape.setFloat64(at + 8 * i, array[i] as number, true);
    return true;
  }

  protected object(object: Record<string, unknown>, depth: number): void {
    refuseSymbolKeys(object);
    const shape = shapeOf(object);
    if (Array.isArray(shape)) {
      this.dictionary(object, shape, depth);
      return;
    }
    this.shaped(object, shape, depth);
    this.lastShape = shape;
  }

  private shaped(object: Record<string, unknown>, shape: Shape, depth: number): void {
    if (shape.frame !== this.frame && !this.list(shape)) {
      this.dictionary(object, shape.keys, depth);
      return;
    }
    this.enter(object, depth);
    this.spend(shape.size);
    this.withInteger(Op.OBJECT, shape.index);
    shape.write(this, object, depth + 1);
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
  private list(shape: Shape): boolean {
    if (this.shapes.length === Op.MAX_FRAME_SHAPES) return false;
    shape.frame = this.frame;
    shape.index = this.shapes.push(shape.keys.map((key) => this.weighed(key))) - 1;
    return true;
  }

  protected binary(bytes: Uint8Array, type: number): void {
    if (bytes.length < Op.MIN_SEGMENT_BYTES) {
      this.withInteger(Op.BINARY, bytes.length);
      this.opcode(type);
      const at = this.reserve(bytes.length);
      this.memory.bytes.set(bytes, at);
      return;
    }
    this.segmentBytes += bytes.length;
    if (this.segmentBytes > this.limits.maxSegmentBytes) throw overLimit(this.limits, 'maxSegmentBytes');
    this.withFloat(Op.SEGMENT, bytes.length);
    this.opcode(type);
    this.segments.push(bytes);
  }

  protected date(date: Date): void {
    this.withFloat(Op.DATE, date.getTime());
  }

  protected extension(extension: Extension, depth: number): void {
    this.tagged(extension, Tag.extension, [extension.type, extension.data], depth);
  }

  protected tagged(source: unknown, tag: number, parts: unknown[], depth: number): void {
    this.enter(source, depth);
    this.spend(parts.length);
    this.withInteger(Op.TAGGED, parts.length);
    this.opcode(tag);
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

export function writeFrame(value: unknown, settings: Settings, allocate?: Allocate): Op.Frame {
  try {
    return new TapeWriter(settings).write(value, allocate);
  } catch (thrown) {
    throw withPath(thrown);
  }
}
