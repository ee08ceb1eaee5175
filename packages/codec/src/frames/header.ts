import { malformed } from '../codec-error.ts';
import type { Limits } from '../limits.ts';
import { MessageReader } from '../messagepack/reader.ts';
import { isBytes } from '../values/binary.ts';
import { ClassRegistry } from '../values/classes.ts';
import { FRAME_VERSION } from './format.ts';
import { emptyShape, type Shape } from './shapes.ts';

export interface Header {
  shapes: Shape[];
  texts: string[];
  /** A view of the header's memory. */
  tape: Uint8Array;
}

const NO_CLASSES = new ClassRegistry();

class HeaderReader extends MessageReader {
  protected override bin(start: number, end: number): Uint8Array {
    return this.bytes.subarray(start, end);
  }
}

function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

function toShape(keys: unknown): Shape {
  if (!isStrings(keys)) throw malformed('a shape is not a list of keys');
  let shape = emptyShape();
  for (const key of keys) shape = shape.with(key);
  return shape;
}

export function readHeader(bytes: Uint8Array, { maxBytes, maxValues, maxSegmentBytes }: Limits): Header {
  // The value's own limits apply on the tape. Around it, one value may need a shape, a key and a text, escaped.
  const limits = { maxDepth: 4, maxValues: 7 * maxValues + 8, maxBytes, maxSegmentBytes };
  const fields = new HeaderReader(bytes, { limits, classes: NO_CLASSES }).read();
  if (!Array.isArray(fields) || fields.length !== 4 || fields[0] !== FRAME_VERSION) {
    throw malformed(`this is not the header of a version ${FRAME_VERSION} frame`);
  }
  const [, shapes, texts, tape] = fields;
  if (!Array.isArray(shapes) || !isStrings(texts) || !isBytes(tape)) throw malformed('a header has the wrong fields');
  return { shapes: shapes.map(toShape), texts, tape };
}
