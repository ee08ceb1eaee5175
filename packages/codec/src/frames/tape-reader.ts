import { CodecError, malformed } from '../codec-error.ts';
import { keepLayout } from '../keep-layout.ts';
import { overLimit } from '../limits.ts';
import { adoptBytes, copyBinary, isBytes } from '../values/binary.ts';
import { allocateMemory, type Memory } from '../values/memory.ts';
import { addOwn } from '../values/properties.ts';
import { Reading, readInput } from '../values/reading.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { MAX_SHAPE_KEYS } from '../values/shapes.ts';
import { fromParts } from '../values/tagged.ts';
import { type Frame, Op } from './format.ts';
import { type Header, readHeader } from './header-reader.ts';
import type { Layout } from './layout.ts';
import type { FieldSource } from './shape-compiler.ts';

class TapeReader extends Reading implements FieldSource {
  declare private readonly layouts: Layout[];
  declare private readonly texts: string[];
  private textsUsed = 0;
  private text = '';
  private textPosition = 0;
  declare private readonly segments: Uint8Array[];
  private segmentsUsed = 0;

  constructor(
    memory: Memory,
    end: number,
    { layouts, texts, tapeStart }: Header,
    segments: Uint8Array[],
    settings: Settings,
  ) {
    super(memory, tapeStart, end, settings.limits, settings.registry);
    this.layouts = layouts;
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
        return fromParts(this.opcode(), this.list(count, depth), this.registry);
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
    return this.view.getUint8(this.take(1));
  }

  private uint32(): number {
    return this.view.getUint32(this.take(4), true);
  }

  int32(): number {
    return this.view.getInt32(this.take(4), true);
  }

  float64(): number {
    return this.view.getFloat64(this.take(8), true);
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
    const layout = this.layouts[this.uint32()];
    if (layout === undefined) throw malformed('an object has a shape that the header does not list');
    this.enter(layout.keys.length, depth);
    return layout.build(this, depth + 1);
  }

  private dictionary(size: number, depth: number): object {
    this.enter(size, depth);
    // Without a prototype, a large one is a hash table from the start and skips a layout for each key.
    const object = size > MAX_SHAPE_KEYS ? Object.create(null) : {};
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

  // Each kind of list has its own loop, so that the engine keeps its numbers unboxed. The loops are unrolled, since
  // V8 checks the view and the list again in each turn.
  private float64List(length: number, depth: number): number[] {
    this.enter(length, depth);
    const at = this.take(8 * length);
    const { view } = this;
    const list = new Array(length);
    let i = 0;
    for (; i + 4 <= length; i += 4) {
      const from = at + 8 * i;
      list[i] = view.getFloat64(from, true);
      list[i + 1] = view.getFloat64(from + 8, true);
      list[i + 2] = view.getFloat64(from + 16, true);
      list[i + 3] = view.getFloat64(from + 24, true);
    }
    for (; i < length; i++) list[i] = view.getFloat64(at + 8 * i, true);
    return list;
  }

  private int32List(length: number, depth: number): number[] {
    this.enter(length, depth);
    const at = this.take(4 * length);
    const { view } = this;
    const list = new Array(length);
    let i = 0;
    for (; i + 4 <= length; i += 4) {
      const from = at + 4 * i;
      list[i] = view.getInt32(from, true);
      list[i + 1] = view.getInt32(from + 4, true);
      list[i + 2] = view.getInt32(from + 8, true);
      list[i + 3] = view.getInt32(from + 12, true);
    }
    for (; i < length; i++) list[i] = view.getInt32(at + 4 * i, true);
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

keepLayout(new TapeReader(allocateMemory(0), 0, { layouts: [], texts: [], tapeStart: 0 }, [], DEFAULT_SETTINGS));

function read(memory: Memory, size: number, settings: Settings, segments: Uint8Array[]): unknown {
  return new TapeReader(memory, size, readHeader(memory, size), segments, settings).read();
}

export function readFrame(frame: Frame, settings: Settings): unknown {
  if (!isBytes(frame?.header) || !Array.isArray(frame.segments) || !frame.segments.every(isBytes)) {
    throw new CodecError('BAD_ARGUMENT', 'expected a frame: { header: Uint8Array, segments: Uint8Array[] }');
  }
  const segmentBytes = frame.segments.reduce((sum, segment) => sum + segment.length, 0);
  if (segmentBytes > settings.limits.maxSegmentBytes) throw overLimit(settings.limits, 'maxSegmentBytes');
  return readInput(frame.header, settings, read, frame.segments);
}

/** Takes the segments over, without a copy where they are aligned. The header may be reused at once. */
export function decodeFrame(frame: Frame): unknown {
  return readFrame(frame, DEFAULT_SETTINGS);
}
