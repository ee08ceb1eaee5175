import { overLimit } from '../limits.ts';
import { lowerString } from '../messagepack/lowering.ts';
import { bin, pack } from '../messagepack/packer.ts';
import type { Extension } from '../values/extension.ts';
import { refuseHole, refuseNamedProperties, refuseSymbolKeys } from '../values/properties.ts';
import { keyStep, partStep, within, withPath } from '../values/refusal.ts';
import { Tag } from '../values/tagged.ts';
import { type Settings, Walk } from '../values/walk.ts';
import * as Op from './format.ts';
import { FRAME_VERSION, type Frame, MIN_SEGMENT_BYTES, TEXT_UNITS } from './format.ts';
import { emptyShape, type Shape } from './shapes.ts';

const KEPT_TAPE_BYTES = 2 ** 22;
/** The tape of the last frame. A writer takes it, so a frame encoded from inside another gets its own. */
let spareTape: DataView | undefined;
let frames = 0;

class TapeWriter extends Walk<void> {
  private readonly frame = ++frames;
  private tape = spareTape ?? new DataView(new ArrayBuffer(8192));
  private capacity = this.tape.byteLength;
  private position = 0;
  private readonly shapes: unknown[] = [];
  private readonly texts: unknown[] = [];
  private text = '';
  private textUnits = 0;
  private readonly segments: Uint8Array[] = [];
  private segmentBytes = 0;

  write(value: unknown): Frame {
    spareTape = undefined;
    this.value(value, 0);
    this.closeText();
    const tape = new Uint8Array(this.tape.buffer, 0, this.position);
    const header = pack([FRAME_VERSION, this.shapes, this.texts, bin(tape)], this.limits);
    if (this.capacity <= KEPT_TAPE_BYTES) spareTape = this.tape;
    return { header, segments: this.segments };
  }

  private value(value: unknown, depth: number): void {
    if (typeof value === 'number') this.number(value);
    else if (typeof value === 'string') this.string(value);
    else if (typeof value === 'boolean') this.opcode(value ? Op.TRUE : Op.FALSE);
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
    const larger = new Uint8Array(Math.min(needed * 2, this.limits.maxBytes));
    larger.set(new Uint8Array(this.tape.buffer, 0, this.position));
    this.tape = new DataView(larger.buffer);
    this.capacity = larger.length;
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

  private number(value: number): void {
    if (!isInt32(value)) this.withFloat(Op.FLOAT64, value);
    else if (value >>> 0 < Op.INLINE_OPERANDS) this.opcode(Op.SMALL_INTEGER + value);
    else this.withInteger(Op.INT32, value);
  }

  private string(value: string): void {
    const { length } = value;
    if (length < Op.INLINE_OPERANDS) this.opcode(Op.SHORT_STRING + length);
    else this.withInteger(Op.STRING, length);
    if (this.text.length + length > TEXT_UNITS) this.closeText();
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
    try {
      for (; i < length; i++) {
        const element = array[i];
        if (element === undefined) refuseHole(array, i);
        this.value(element, depth + 1);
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

  /** Finds the shape while it writes the values, then fills the shape's index in. */
  protected object(object: Record<string, unknown>, depth: number): void {
    this.enter(object, depth);
    refuseSymbolKeys(object);
    this.withInteger(Op.OBJECT, 0);
    const operand = this.position - 4;
    let shape = emptyShape();
    let current = '';
    try {
      for (const key in object) {
        // biome-ignore lint/suspicious/noPrototypeBuiltins: inside for-in, V8 compiles this spelling away, and not Object.hasOwn.
        if (!Object.prototype.hasOwnProperty.call(object, key)) continue;
        current = key;
        shape = shape.with(key);
        this.value(object[key], depth + 1);
      }
    } catch (thrown) {
      throw within(thrown, object, keyStep(current));
    }
    this.spend(shape.size);
    if (shape.frame !== this.frame) this.list(shape);
    this.tape.setUint32(operand, shape.index, true);
  }

  private list(shape: Shape): void {
    shape.frame = this.frame;
    shape.index = this.shapes.push(shape.keys.map((key) => this.weighed(key))) - 1;
  }

  protected binary(bytes: Uint8Array, type: number): void {
    if (bytes.length < MIN_SEGMENT_BYTES) {
      this.withInteger(Op.BINARY, bytes.length);
      this.opcode(type);
      const at = this.reserve(bytes.length);
      new Uint8Array(this.tape.buffer).set(bytes, at);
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

function isInt32(value: number): boolean {
  return (value | 0) === value && !Object.is(value, -0);
}

export function writeFrame(value: unknown, settings: Settings): Frame {
  try {
    return new TapeWriter(settings).write(value);
  } catch (thrown) {
    throw withPath(thrown);
  }
}
