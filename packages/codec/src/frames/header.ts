import { malformed } from '../codec-error.ts';
import { keepLayout } from '../keep-layout.ts';
import type { Limits } from '../limits.ts';
import { MessageReader } from '../messagepack/reader.ts';
import { isBytes } from '../values/binary.ts';
import { DEFAULT_SETTINGS } from '../values/settings.ts';
import { FRAME_VERSION, MAX_FRAME_SHAPES, MAX_SHAPE_KEYS } from './format.ts';
import { emptyShape, type Shape } from './shapes.ts';

export interface Header {
  shapes: Shape[];
  texts: string[];
  /** A view of the header's memory. */
  tape: Uint8Array;
}

class HeaderReader extends MessageReader {
  protected override bin(start: number, end: number): Uint8Array {
    return this.bytes.subarray(start, end);
  }
}

keepLayout(new HeaderReader(new Uint8Array(0), DEFAULT_SETTINGS));

function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

function toShape(keys: unknown): Shape {
  if (!isStrings(keys)) throw malformed('a shape is not a list of keys');
  let shape = emptyShape();
  for (const key of keys) {
    const longer = shape.with(key);
    if (!longer) throw malformed('a shape has too many keys, or too long a key');
    shape = longer;
  }
  return shape;
}

/** Above the most that shapes and texts can come to. The value's own depth and count are limited on the tape. */
const HEADER_VALUES = 4 * MAX_FRAME_SHAPES * MAX_SHAPE_KEYS;

export function readHeader(bytes: Uint8Array, { maxBytes, maxSegmentBytes }: Limits): Header {
  const limits = { maxDepth: 4, maxValues: HEADER_VALUES, maxBytes, maxSegmentBytes };
  const fields = new HeaderReader(bytes, { limits, classes: DEFAULT_SETTINGS.classes }).read();
  if (!Array.isArray(fields) || fields.length !== 4 || fields[0] !== FRAME_VERSION) {
    throw malformed(`this is not the header of a version ${FRAME_VERSION} frame`);
  }
  const [, shapes, texts, tape] = fields;
  if (!Array.isArray(shapes) || !isStrings(texts) || !isBytes(tape)) throw malformed('a header has the wrong fields');
  if (shapes.length > MAX_FRAME_SHAPES) throw malformed('a header lists too many shapes');
  return { shapes: shapes.map(toShape), texts, tape };
}
