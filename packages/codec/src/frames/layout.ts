import { setOwn } from '../values/properties.ts';
import { emptyShape, type Shape } from '../values/shapes.ts';
import {
  type Builder,
  compileBuilder,
  compileMatcher,
  compileWriter,
  type FieldSink,
  type FieldSource,
  type Matcher,
  type Writer,
} from './shape-compiler.ts';

/** Compiling costs about as much as handling this many objects key by key. */
const USES_BEFORE_COMPILING = 200;
/** A shape with a smaller share of all objects would stay unoptimized, and slower than the shared loop. */
const LEAST_SHARE = 1 / 64;

/** Objects that were handled key by key. */
let uncompiledUses = 0;

/** Counts the uses of one shape in one direction. */
class Usage {
  private uses = 0;
  private since = 0;

  /** True once, when the shape proves worth compiling. */
  add(): boolean {
    uncompiledUses++;
    if (this.uses++ === 0) this.since = uncompiledUses;
    if (this.uses !== USES_BEFORE_COMPILING) return false;
    if (this.uses >= LEAST_SHARE * (uncompiledUses - this.since)) return true;
    this.uses = 0;
    return false;
  }
}

/** How frames write and read the objects of one shape. */
export class Layout {
  readonly keys: string[];
  /** The frame that last listed this shape, and at which index. */
  frame = 0;
  index = 0;
  /** The list of keys as a header states it. */
  listing: Uint8Array | undefined = undefined;
  /** Set once the shape is used often. */
  matches: Matcher | undefined = undefined;
  private readonly writes = new Usage();
  private writer: Writer | undefined = undefined;
  private readonly builds = new Usage();
  private builder: Builder | undefined = undefined;

  constructor(keys: string[]) {
    this.keys = keys;
  }

  /** Writes the value of each key. */
  write(sink: FieldSink, object: Record<string, unknown>, depth: number): void {
    if (this.writer === undefined) this.writeByKey(sink, object, depth);
    else this.writer(sink, object, depth);
  }

  private writeByKey(sink: FieldSink, object: Record<string, unknown>, depth: number): void {
    const { keys } = this;
    if (this.writes.add()) {
      this.writer = compileWriter(keys);
      this.matches = compileMatcher(keys);
    }
    for (let i = 0; i < keys.length; i++) sink.field(object, keys[i], object[keys[i]], depth);
  }

  /** Reads one value for each key. */
  build(source: FieldSource, depth: number): object {
    return this.builder === undefined ? this.buildByKey(source, depth) : new this.builder(source, depth);
  }

  private buildByKey(source: FieldSource, depth: number): object {
    const { keys } = this;
    if (this.builds.add()) this.builder = compileBuilder(keys);
    const object = {};
    for (let i = 0; i < keys.length; i++) setOwn(object, keys[i], source.valueAfter(source.opcode(), depth));
    return object;
  }
}

export function layoutOfShape(shape: Shape): Layout {
  shape.layout ??= new Layout(shape.keys());
  return shape.layout as Layout;
}

/** Undefined for a dictionary. */
export function layoutOf(keys: string[]): Layout | undefined {
  let shape: Shape | undefined = emptyShape();
  for (let i = 0; i < keys.length; i++) {
    shape = shape.with(keys[i]);
    if (shape === undefined) return undefined;
  }
  return layoutOfShape(shape);
}
