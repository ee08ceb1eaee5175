import { CodecError, malformed } from '../codec-error.ts';
import { keepLayout } from '../keep-layout.ts';
import { overLimit } from '../limits.ts';
import { adoptBytes, copyBinary, ON_HEAP_BYTES } from '../values/binary.ts';
import { addOwn } from '../values/properties.ts';
import { Reading } from '../values/reading.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { fromParts } from '../values/tagged.ts';
import * as Op from './format.ts';
import { type Header, readHeader } from './header.ts';
import type { FieldSource } from './shape-compiler.ts';
import type { Shape } from './shapes.ts';

class TapeReader extends Reading implements FieldSource {
  private readonly tape: DataView;
  private readonly shapes: Shape[];
  private readonly texts: string[];
  private textsUsed = 0;
  private text = '';
  private textPosition = 0;
  private readonly segments: Uint8Array[];
  private segmentsUsed = 0;

  constructor({ shapes, texts, tape }: Header, segments: Uint8Array[], settings: Settings) {
    super(tape, settings);
    this.tape = new DataView(tape.buffer, tape.byteOffset, tape.length);
    this.shapes = shapes;
    this.texts = texts;
    this.segments = segments;
  }

  read(): unknown {
    const value = this.value(0);
    if (this.position < this.end || this.textsUsed < this.texts.length || this.textPosition < this.text.length) {
      throw malformed('the header goes on after the value');
    }
    if (this.segmentsUsed < this.segments.length) throw malformed('the frame has more segments than its header uses');
    return value;
  }

  private value(depth: number): unknown {
    return this.valueAfter(this.opcode(), depth);
  }

  valueAfter(opcode: number, depth: number): unknown {
    if (opcode < Op.SHORT_STRING) return opcode;
    if (opcode < Op.SHORT_ARRAY) return this.string(opcode - Op.SHORT_STRING);
    if (opcode < Op.NULL) return this.list(opcode - Op.SHORT_ARRAY, depth);
    switch (opcode) {
      case Op.NULL:
        return null;
      case Op.UNDEFINED:
        return undefined;
      case Op.FALSE:
        return false;
      case Op.TRUE:
        return true;
      case Op.INT32:
        return this.int32();
      case Op.FLOAT64:
        return this.float64();
      case Op.OBJECT:
        return this.object(depth);
      default:
        return this.rarerValue(opcode, depth);
    }
  }

  private rarerValue(opcode: number, depth: number): unknown {
    switch (opcode) {
      case Op.STRING:
        return this.string(this.uint32());
      case Op.ARRAY:
        return this.list(this.uint32(), depth);
      case Op.FLOAT64_LIST:
        return this.float64List(this.uint32(), depth);
      case Op.INT32_LIST:
        return this.int32List(this.uint32(), depth);
      case Op.DICTIONARY:
        return this.dictionary(this.uint32(), depth);
      case Op.TAGGED: {
        const count = this.uint32();
        return fromParts(this.opcode(), this.list(count, depth), this.classes);
      }
      case Op.BINARY: {
        const size = this.uint32();
        const type = this.opcode();
        return copyBinary(this.bytes, this.take(size), this.position, type);
      }
      case Op.SEGMENT:
        return adoptBytes(this.segment(this.float64()), this.opcode());
      case Op.DATE:
        return new Date(this.float64());
      default:
        throw malformed(`unknown opcode 0x${opcode.toString(16)}`);
    }
  }

  opcode(): number {
    return this.tape.getUint8(this.take(1));
  }

  private uint32(): number {
    return this.tape.getUint32(this.take(4), true);
  }

  int32(): number {
    return this.tape.getInt32(this.take(4), true);
  }

  float64(): number {
    return this.tape.getFloat64(this.take(8), true);
  }

  string(length: number): string {
    if (this.textPosition + length > this.text.length) this.openText(length);
    const start = this.textPosition;
    this.textPosition = start + length;
    return this.text.slice(start, start + length);
  }

  private openText(needed: number): void {
    const next = this.texts[this.textsUsed++];
    if (this.textPosition < this.text.length || next === undefined || next.length < needed) {
      throw malformed('a string runs past the end of its text');
    }
    this.text = next;
    this.textPosition = 0;
  }

  private object(depth: number): object {
    const shape = this.shapes[this.uint32()];
    if (shape === undefined) throw malformed('an object has a shape that the header does not list');
    this.enter(shape.size, depth);
    return shape.build(this, depth + 1);
  }

  private dictionary(size: number, depth: number): object {
    this.enter(size, depth);
    // Without a prototype, a large one is a hash table from the start and skips a layout for each key.
    const object = size > Op.MAX_SHAPE_KEYS ? Object.create(null) : {};
    for (let i = 0; i < size; i++) {
      const key = this.value(depth + 1);
      if (typeof key !== 'string') throw malformed('an object has a key that is not a string');
      addOwn(object, key, this.value(depth + 1));
    }
    return Object.setPrototypeOf(object, Object.prototype);
  }

  private list(length: number, depth: number): unknown[] {
    this.enter(length, depth);
    const list = new Array(length);
    for (let i = 0; i < length; i++) list[i] = this.value(depth + 1);
    return list;
  }

  // Each kind of list has its own loop, so that the engine keeps its numbers unboxed.
  private float64List(length: number, depth: number): number[] {
    this.enter(length, depth);
    const at = this.take(8 * length);
    const list = new Array(length);
    for (let i = 0; i < length; i++) list[i] = this.tape.getFloat64(at + 8 * i, true);
    return list;
  }

  private int32List(length: number, depth: number): number[] {
    this.enter(length, depth);
    const at = this.take(4 * length);
    const list = new Array(length);
    for (let i = 0; i < length; i++) list[i] = this.tape.getInt32(at + 4 * i, true);
    return list;
  }

  private segment(size: number): Uint8Array {
    const index = this.segmentsUsed++;
    const segment = this.segments[index];
    if (segment === undefined) throw new CodecError('TRUNCATED', `segment ${index} is missing`);
    if (segment.length === size) return segment;
    const code = segment.length < size ? 'TRUNCATED' : 'MALFORMED';
    throw new CodecError(code, `expected segment ${index} to have ${size} bytes, got ${segment.length}`);
  }
}

keepLayout(new TapeReader({ shapes: [], texts: [], tape: new Uint8Array(0) }, [], DEFAULT_SETTINGS));

/** Taken while in use, since a class's decode function may decode a frame of its own. */
let spareStaging: Uint8Array | undefined;

export function readFrame({ header, segments }: Op.Frame, settings: Settings): unknown {
  const { limits } = settings;
  const segmentBytes = segments.reduce((sum, segment) => sum + segment.length, 0);
  if (segmentBytes > limits.maxSegmentBytes) throw overLimit(limits, 'maxSegmentBytes');
  if (header.length > ON_HEAP_BYTES) return new TapeReader(readHeader(header, limits), segments, settings).read();
  // Making a view of a tiny header would move it off the heap, which costs more than decoding it.
  const staging = spareStaging ?? new Uint8Array(ON_HEAP_BYTES);
  spareStaging = undefined;
  staging.set(header);
  const value = new TapeReader(readHeader(staging.subarray(0, header.length), limits), segments, settings).read();
  spareStaging = staging;
  return value;
}
