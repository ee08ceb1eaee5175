/** The leaves of an array or a record, laid end to end in one typed array per element type, so that they reduce as one. */
import { hasHiddenEntries } from '@shoal/codec/refused-properties';
import { arrayTypeOf, BUFFER, elementBytes, elementTypeOf, newArray } from '../values/arrays.ts';
import { ARRAY_CLASSES, type NumericArray } from '../values/element-types.ts';
import { isComposite, isNumberList, KINDS, NUMBER_LIST, ONE_BIGINT, ONE_NUMBER, type Shape } from './shape.ts';

const FLOAT64 = ARRAY_CLASSES.indexOf(Float64Array);
/** The kinds of nodes that are not leaves. */
const LIST = KINDS;
const RECORD = KINDS + 1;

export interface Columns {
  /** In the order of `ColumnLayout.sections`. */
  readonly arrays: NumericArray[];
  readonly bigints: bigint[];
}

type Entries = Record<string | number, unknown>;

/** One class for all kinds keeps the walks below monomorphic. */
class Node {
  /** Of a leaf, in elements. */
  length = 0;
  section = -1;
  start = 0;
  /** Of a list or a record, in the caller's order. */
  keys: (string | number)[] = [];
  readonly children: Node[] = [];
  /** Has a record's keys. Copying it is faster than adding them one by one, and is right for `__proto__` too. */
  template: Entries | undefined = undefined;

  constructor(readonly kind: number) {}
}

/** Where each leaf of a shape lies. Keys are laid out sorted, so that members agree whatever their order. */
export class ColumnLayout {
  readonly sections: { readonly type: number; length: number }[] = [];
  private bigints = 0;
  private readonly root: Node;

  constructor(shape: Shape) {
    this.root = this.place(shape);
  }

  /** Whether a value has this shape, with its keys in the same order. */
  fits(value: unknown): boolean {
    return fits(this.root, value);
  }

  /** Copies a value of this shape. */
  flatten(value: unknown): Columns {
    const columns = this.allocate();
    write(this.root, value, columns);
    return columns;
  }

  allocate(): Columns {
    return {
      arrays: this.sections.map(({ type, length }) => newArray(type, length * elementBytes(type))),
      bigints: [],
    };
  }

  /** The typed arrays in the value are views of the columns, which each have a buffer to themselves. */
  rebuild(columns: Columns): unknown {
    return read(this.root, columns, []);
  }

  private place(shape: Shape): Node {
    if (typeof shape === 'object') {
      const node = new Node(Array.isArray(shape) ? LIST : RECORD);
      node.keys = Array.isArray(shape) ? [...shape.keys()] : Object.keys(shape);
      const entries = [...node.keys.entries()];
      if (node.kind === RECORD) {
        node.template = Object.fromEntries(node.keys.map((key) => [key, undefined]));
        entries.sort(([, left], [, right]) => (left < right ? -1 : 1));
      }
      for (const [index, key] of entries) node.children[index] = this.place((shape as Entries)[key] as Shape);
      return node;
    }
    const leaf = new Node(shape % KINDS);
    leaf.length = (shape - leaf.kind) / KINDS;
    if (leaf.kind === ONE_BIGINT) {
      leaf.start = this.bigints++;
      return leaf;
    }
    const type = leaf.kind <= BUFFER ? elementTypeOf(leaf.kind) : FLOAT64;
    leaf.section = this.sections.findIndex((known) => known.type === type);
    if (leaf.section < 0) leaf.section = this.sections.push({ type, length: 0 }) - 1;
    leaf.start = this.sections[leaf.section].length;
    this.sections[leaf.section].length += leaf.length;
    return leaf;
  }
}

function fits({ kind, length, keys, children }: Node, value: unknown): boolean {
  if (kind <= BUFFER) return arrayTypeOf(value) === kind && (value as NumericArray).length === length;
  if (kind === ONE_NUMBER) return typeof value === 'number';
  if (kind === ONE_BIGINT) return typeof value === 'bigint';
  if (!isComposite(value) || Array.isArray(value) === (kind === RECORD) || hasHiddenEntries(value)) return false;
  if (kind === NUMBER_LIST) return value.length === length && isNumberList(value as unknown[]);
  if (kind === RECORD) {
    let count = 0;
    for (const key in value) if (key !== keys[count] || !fits(children[count++], (value as Entries)[key])) return false;
    return count === keys.length;
  }
  if (value.length !== keys.length) return false;
  for (let index = 0; index < keys.length; index++) if (!fits(children[index], (value as Entries)[index])) return false;
  return true;
}

function write({ kind, section, start, keys, children }: Node, value: unknown, columns: Columns): void {
  if (kind >= LIST) {
    for (let index = 0; index < keys.length; index++) write(children[index], (value as Entries)[keys[index]], columns);
  } else if (kind === ONE_BIGINT) columns.bigints[start] = value as bigint;
  else if (kind === ONE_NUMBER) columns.arrays[section][start] = value as number;
  else columns.arrays[section].set(value as never, start);
}

/** `buffers` keeps each column's: asking for it, as `subarray` does, costs more than making a view. */
function read(node: Node, columns: Columns, buffers: ArrayBufferLike[]): unknown {
  const { kind, length, section, start, keys, children } = node;
  if (kind >= LIST) {
    const value = (kind === LIST ? [] : { ...node.template }) as Entries;
    for (let index = 0; index < keys.length; index++) value[keys[index]] = read(children[index], columns, buffers);
    return value;
  }
  if (kind === ONE_BIGINT) return columns.bigints[start];
  const column = columns.arrays[section];
  if (kind === ONE_NUMBER) return column[start];
  if (kind === NUMBER_LIST) {
    const numbers = new Array<number>(length);
    for (let index = 0; index < length; index++) numbers[index] = column[start + index] as number;
    return numbers;
  }
  buffers[section] ??= column.buffer;
  if (kind === BUFFER) return Buffer.from(buffers[section], start, length);
  return new ARRAY_CLASSES[kind](buffers[section], start * column.BYTES_PER_ELEMENT, length);
}
