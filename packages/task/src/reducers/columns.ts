/** The leaves of an array or a record, laid end to end in one typed array per element type, so that they reduce as one. */
import { arrayOver, BUFFER, elementBytes, elementTypeOf, newArray } from '../values/arrays.ts';
import { ARRAY_CLASSES, type NumericArray } from '../values/element-types.ts';
import { KINDS, NUMBER_LIST, ONE_BIGINT, ONE_NUMBER, type Shape } from './shape.ts';

const FLOAT64 = ARRAY_CLASSES.indexOf(Float64Array);

export interface Columns {
  /** In the order of `Layout.sections`. */
  readonly arrays: NumericArray[];
  readonly bigints: bigint[];
}

interface Leaf {
  readonly kind: number;
  readonly length: number;
  readonly section: number;
  readonly start: number;
}
type Node = Leaf | Node[] | Map<string, Node>;

/** Where each leaf of a shape lies. Keys are laid out sorted, so that members agree whatever their order. */
export class Layout {
  readonly sections: { readonly type: number; length: number }[] = [];
  private bigints = 0;
  private readonly root: Node;

  constructor(shape: Shape) {
    this.root = this.place(shape);
  }

  /** Copies a value of this shape. */
  flatten(value: unknown): Columns {
    const arrays = this.sections.map(({ type, length }) => newArray(type, length * elementBytes(type)));
    const columns = { arrays, bigints: [] };
    write(this.root, value, columns);
    return columns;
  }

  /** The typed arrays in the value are views of the columns. */
  rebuild(columns: Columns): unknown {
    return read(this.root, columns);
  }

  private place(shape: Shape): Node {
    if (Array.isArray(shape)) return shape.map((item) => this.place(item));
    if (typeof shape === 'object') {
      const entries = new Map<string, Node>(Object.keys(shape).map((key) => [key, []]));
      for (const key of Object.keys(shape).sort()) entries.set(key, this.place(shape[key]));
      return entries;
    }
    const kind = shape % KINDS;
    const length = (shape - kind) / KINDS;
    if (kind === ONE_BIGINT) return { kind, length, section: -1, start: this.bigints++ };
    const type = kind <= BUFFER ? elementTypeOf(kind) : FLOAT64;
    let section = this.sections.findIndex((known) => known.type === type);
    if (section < 0) section = this.sections.push({ type, length: 0 }) - 1;
    const start = this.sections[section].length;
    this.sections[section].length += length;
    return { kind, length, section, start };
  }
}

function write(node: Node, value: unknown, columns: Columns): void {
  if (Array.isArray(node) || node instanceof Map) {
    for (const [key, child] of node.entries()) write(child, (value as Record<string, unknown>)[key], columns);
  } else if (node.kind === ONE_BIGINT) columns.bigints[node.start] = value as bigint;
  else if (node.kind === ONE_NUMBER) columns.arrays[node.section][node.start] = value as number;
  else columns.arrays[node.section].set(value as never, node.start);
}

function read(node: Node, columns: Columns): unknown {
  if (Array.isArray(node)) return node.map((child) => read(child, columns));
  if (node instanceof Map) return Object.fromEntries(Array.from(node, ([key, child]) => [key, read(child, columns)]));
  const { kind, length, section, start } = node;
  if (kind === ONE_BIGINT) return columns.bigints[start];
  if (kind === ONE_NUMBER) return columns.arrays[section][start];
  const view = columns.arrays[section].subarray(start, start + length);
  if (kind === BUFFER) return arrayOver(view as Uint8Array, BUFFER);
  if (kind !== NUMBER_LIST) return view;
  const numbers = new Array<number>(length);
  for (let index = 0; index < length; index++) numbers[index] = view[index] as number;
  return numbers;
}
