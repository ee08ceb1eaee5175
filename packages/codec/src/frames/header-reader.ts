import { type CodecError, malformed } from '../codec-error.ts';
import { keepLayout } from '../keep-layout.ts';
import { DEFAULT_LIMITS, type Limits } from '../limits.ts';
import { MessageReader } from '../messagepack/reader.ts';
import { headSize, isArray, memberCount } from '../messagepack/tokens.ts';
import { allocateMemory, type Memory } from '../values/memory.ts';
import { DEFAULT_SETTINGS } from '../values/settings.ts';
import { emptyShape, MAX_SHAPE_KEYS, type Shape } from '../values/shapes.ts';
import { FRAME_VERSION, MAX_FRAME_SHAPES } from './format.ts';
import { type Layout, layoutOfShape } from './layout.ts';

export interface Header {
  layouts: Layout[];
  texts: string[];
  /** The tape runs from here to the header's end. */
  tapeStart: number;
}

/** Above the most that shapes and texts can come to. The value's own depth and count are limited on the tape. */
const LIMITS: Limits = { ...DEFAULT_LIMITS, maxDepth: 4, maxValues: 4 * MAX_FRAME_SHAPES * MAX_SHAPE_KEYS };

function wrongFields(): CodecError {
  return malformed('a header has the wrong fields');
}

class HeaderReader extends MessageReader {
  header(): Header {
    if (!isArray(this.bytes[0]) || this.length(0) !== 4 || this.value(1) !== FRAME_VERSION) {
      throw malformed(`this is not the header of a version ${FRAME_VERSION} frame`);
    }
    const shapeCount = this.length(1);
    if (shapeCount > MAX_FRAME_SHAPES) throw malformed('a header lists too many shapes');
    const layouts = new Array<Layout>(shapeCount);
    for (let i = 0; i < shapeCount; i++) layouts[i] = this.layout();
    const texts = new Array<string>(this.length(1));
    for (let i = 0; i < texts.length; i++) {
      const text = this.value(2);
      if (typeof text !== 'string') throw wrongFields();
      texts[i] = text;
    }
    const format = this.bytes[this.take(1)];
    if (format < 0xc4 || format > 0xc6) throw wrongFields();
    const tapeStart = this.take(this.unsigned(format - 0xc4));
    this.finish();
    return { layouts, texts, tapeStart };
  }

  /** Reads the head of an array. */
  private length(depth: number): number {
    const at = this.take(1);
    const format = this.bytes[at];
    if (!isArray(format)) throw wrongFields();
    this.take(headSize(format) - 1);
    const length = memberCount(this.view, at, format);
    this.enter(length, depth);
    return length;
  }

  private layout(): Layout {
    let shape: Shape | undefined = emptyShape();
    for (let left = this.length(2); left > 0; left--) {
      shape = this.key(shape, 3);
      if (shape === undefined)
        throw malformed('a shape has too many keys, or a key that is repeated, long or no string');
    }
    return layoutOfShape(shape);
  }
}

keepLayout(new HeaderReader(allocateMemory(0), 0, 0, LIMITS, DEFAULT_SETTINGS.registry));

export function readHeader(memory: Memory, size: number): Header {
  return new HeaderReader(memory, 0, size, LIMITS, DEFAULT_SETTINGS.registry).header();
}
