import { malformed } from '../codec-error.ts';
import { setOwn } from '../values/properties.ts';

export interface ValueSource {
  value(depth: number): unknown;
}
type Builder = (source: ValueSource, depth: number) => object;

/** An object with more keys, or longer ones, is a dictionary: its keys are data and unlikely to come again. */
export const MAX_SHAPE_KEYS = 128;
export const MAX_SHAPE_KEY_UNITS = 256;
const MAX_KNOWN_SHAPES = 16384;
/** Compiling costs about as much as building this many objects key by key. */
const BUILDS_BEFORE_COMPILING = 200;

let knownShapes = 0;
let compiledShapes = 0;

/** An ordered list of keys, as a node in a tree of all the lists met lately. It holds keys only, never values. */
export class Shape {
  readonly parent: Shape | undefined;
  readonly key: string;
  readonly size: number;
  /** The frame that last listed this shape, and at which index. */
  frame = 0;
  index = 0;
  private recentChild: Shape | undefined = undefined;
  private children: Map<string, Shape> | undefined = undefined;
  private keyList: string[] | undefined = undefined;
  private builds = 0;
  private builder: Builder | undefined = undefined;

  constructor(parent?: Shape, key = '') {
    this.parent = parent;
    this.key = key;
    this.size = parent ? parent.size + 1 : 0;
  }

  /** This shape followed by `key`. */
  with(key: string): Shape {
    const recent = this.recentChild;
    return recent !== undefined && recent.key === key ? recent : this.findChild(key);
  }

  private findChild(key: string): Shape {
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

  /** Reads one value for each key. */
  build(source: ValueSource, depth: number): object {
    return this.builder === undefined ? this.buildByKey(source, depth) : this.builder(source, depth);
  }

  private buildByKey(source: ValueSource, depth: number): object {
    const { keys } = this;
    if (++this.builds === BUILDS_BEFORE_COMPILING) this.builder = compileBuilder(keys);
    const object = {};
    for (const key of keys) setOwn(object, key, source.value(depth));
    return object;
  }
}

/**
 * An object literal of its own lets the engine allocate a shape's objects in one step. The source is made of counters
 * alone: the keys, which are untrusted, arrive as arguments. The serial number keeps the engine from sharing one
 * function, and its type feedback, among all shapes of a size.
 */
function compileBuilder(keys: string[]): Builder | undefined {
  const names = keys.map((_, i) => `k${i}`);
  const properties = names.map((name) => `[${name}]: source.value(depth)`);
  try {
    return new Function(
      ...names,
      `return function shape${compiledShapes++}(source, depth) { return { ${properties} }; }`,
    )(...keys);
  } catch (error) {
    // Where a content security policy forbids compiling, objects are still built key by key.
    if (error instanceof EvalError) return undefined;
    throw error;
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
