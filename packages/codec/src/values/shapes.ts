/** An object with more keys, or longer ones, is a dictionary: its keys are data and unlikely to come again. */
export const MAX_SHAPE_KEYS = 128;
const MAX_SHAPE_KEY_UNITS = 256;
const MAX_KNOWN_SHAPES = 16384;

const NO_WORDS = new Int32Array(0);

let knownShapes = 0;

/** An ordered list of distinct keys, as a node in a tree of all the lists met lately. It never holds values. */
export class Shape {
  readonly parent: Shape | undefined;
  readonly key: string;
  readonly size: number;
  readonly id = knownShapes++;
  /** The likeliest shape to follow. */
  recentChild: Shape | undefined = undefined;
  /** The last key as a reader met it in MessagePack, head included. Until then its size fits no input. */
  wireSize = 2 ** 30 - 1;
  /** Its bytes as words. The last one ends where the key does, so it may overlap the one before it. */
  wireWords: Int32Array = NO_WORDS;
  /** What frames keep about this shape, once one has had it. */
  layout: object | undefined = undefined;
  private children: Map<string, Shape> | undefined = undefined;

  constructor(parent?: Shape, key = '') {
    this.parent = parent;
    this.key = key;
    this.size = parent ? parent.size + 1 : 0;
  }

  /** This shape followed by `key`, unless it has that key or would become a dictionary. */
  with(key: string): Shape | undefined {
    const recent = this.recentChild;
    return recent !== undefined && recent.key === key ? recent : this.findChild(key);
  }

  private findChild(key: string): Shape | undefined {
    let child = this.children?.get(key);
    if (!child) {
      if (this.size === MAX_SHAPE_KEYS || key.length > MAX_SHAPE_KEY_UNITS) return undefined;
      // A property key is interned: it compares by address, and keeps no longer text alive.
      const [interned] = Object.keys({ __proto__: null, [key]: 0 });
      for (let shape: Shape = this; shape.parent; shape = shape.parent) if (shape.key === interned) return undefined;
      child = new Shape(this, interned);
      if (this.recentChild) {
        this.children ??= new Map([[this.recentChild.key, this.recentChild]]);
        this.children.set(interned, child);
      }
    }
    this.recentChild = child;
    return child;
  }

  keys(): string[] {
    const keys = new Array<string>(this.size);
    for (let shape: Shape = this; shape.parent; shape = shape.parent) keys[shape.size - 1] = shape.key;
    return keys;
  }
}

export const HASH_BITS = 13;
/** Shapes by a hash of their parent and the bytes of their last key. An entry is a guess, for the reader to confirm. */
export const shapesByHash: (Shape | undefined)[] = new Array(2 ** HASH_BITS);

let root = new Shape();

/** The shape with no keys. The tree starts afresh when it is full, which bounds its memory. */
export function emptyShape(): Shape {
  if (knownShapes > MAX_KNOWN_SHAPES) {
    knownShapes = 0;
    root = new Shape();
    shapesByHash.fill(undefined);
  }
  return root;
}
