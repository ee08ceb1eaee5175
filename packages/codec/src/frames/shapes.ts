import { malformed } from '../codec-error.ts';
import { setOwn } from '../values/properties.ts';
import { MAX_SHAPE_KEY_UNITS, MAX_SHAPE_KEYS } from './format.ts';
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

const MAX_KNOWN_SHAPES = 16384;
/** Compiling costs about as much as handling this many objects key by key. */
const USES_BEFORE_COMPILING = 200;

let knownShapes = 0;

/** An ordered list of keys, as a node in a tree of all the lists met lately. It holds keys only, never values. */
export class Shape {
  readonly parent: Shape | undefined;
  readonly key: string;
  readonly size: number;
  /** The frame that last listed this shape, and at which index. */
  frame = 0;
  index = 0;
  /** Set once the shape is used often. */
  matches: Matcher | undefined = undefined;
  private recentChild: Shape | undefined = undefined;
  private children: Map<string, Shape> | undefined = undefined;
  private keyList: string[] | undefined = undefined;
  private writes = 0;
  private writer: Writer | undefined = undefined;
  private builds = 0;
  private builder: Builder | undefined = undefined;

  constructor(parent?: Shape, key = '') {
    this.parent = parent;
    this.key = key;
    this.size = parent ? parent.size + 1 : 0;
  }

  /** This shape followed by `key`, unless that makes it a dictionary. */
  with(key: string): Shape | undefined {
    const recent = this.recentChild;
    return recent !== undefined && recent.key === key ? recent : this.findChild(key);
  }

  private findChild(key: string): Shape | undefined {
    if (this.size === MAX_SHAPE_KEYS || key.length > MAX_SHAPE_KEY_UNITS) return undefined;
    let child = this.children?.get(key);
    if (!child) {
      child = new Shape(this, key);
      knownShapes++;
      if (this.recentChild) {
        this.children ??= new Map([[this.recentChild.key, this.recentChild]]);
        this.children.set(key, child);
      }
    }
    this.recentChild = child;
    return child;
  }

  get keys(): string[] {
    if (this.keyList) return this.keyList;
    const keys = new Array<string>(this.size);
    for (let shape: Shape = this; shape.parent; shape = shape.parent) keys[shape.size - 1] = shape.key;
    if (new Set(keys).size < keys.length) throw malformed('a shape has a duplicate key');
    this.keyList = keys;
    return keys;
  }

  /** Writes the value of each key. */
  write(sink: FieldSink, object: Record<string, unknown>, depth: number): void {
    if (this.writer === undefined) this.writeByKey(sink, object, depth);
    else this.writer(sink, object, depth);
  }

  private writeByKey(sink: FieldSink, object: Record<string, unknown>, depth: number): void {
    const { keys } = this;
    if (++this.writes === USES_BEFORE_COMPILING) {
      this.writer = compileWriter(keys);
      this.matches = compileMatcher(keys);
    }
    for (const key of keys) sink.field(object, key, object[key], depth);
  }

  /** Reads one value for each key. */
  build(source: FieldSource, depth: number): object {
    return this.builder === undefined ? this.buildByKey(source, depth) : this.builder(source, depth);
  }

  private buildByKey(source: FieldSource, depth: number): object {
    const { keys } = this;
    if (++this.builds === USES_BEFORE_COMPILING) this.builder = compileBuilder(keys);
    const object = {};
    for (const key of keys) setOwn(object, key, source.valueAfter(source.opcode(), depth));
    return object;
  }
}

let root = new Shape();

/** The shape with no keys. The tree starts afresh when it is full, which bounds its memory. */
export function emptyShape(): Shape {
  if (knownShapes > MAX_KNOWN_SHAPES) {
    root = new Shape();
    knownShapes = 0;
  }
  return root;
}

/** An object's shape or, for a dictionary, its keys. */
export function shapeOf(object: object): Shape | string[] {
  let shape = emptyShape();
  let keys: string[] | undefined;
  for (const key in object) {
    // biome-ignore lint/suspicious/noPrototypeBuiltins: inside for-in, V8 compiles this spelling away, and not Object.hasOwn.
    if (!Object.prototype.hasOwnProperty.call(object, key)) continue;
    if (keys === undefined) {
      const longer = shape.with(key);
      if (longer === undefined) keys = [...shape.keys, key];
      else shape = longer;
    } else {
      keys.push(key);
    }
  }
  return keys ?? shape;
}
