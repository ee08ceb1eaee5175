import { decode, encode } from '@shoal/codec';
import { allocate } from '../values/allocate.ts';
import { BIGINT_REDUCERS, type NamedReducer } from '../values/element-types.ts';
import { combinerFor } from './combine.ts';
import { differenceOf, type Shape } from './shape.ts';

/** The members that passed one shape, and their combined columns. */
export interface Variant {
  /** As JSON. */
  readonly shape: Uint8Array;
  readonly ranks: readonly number[];
  /** The element type and the bytes of each column. A large column is empty here. */
  readonly types: readonly number[];
  readonly columns: readonly Uint8Array[];
  readonly bigints: readonly bigint[];
}

const NO_BYTES = new Uint8Array(0);

/**
 * The first operand in the reduction of an array or a record, and the only one if that is small. It is reduced like any
 * other, and so checks the shapes on the way: if they agree, it ends with one variant.
 *
 * The codec would copy each column to a buffer of its own, which costs more than the reduction. So a variant is written
 * as counted lists, in 32-bit words: its ranks, its types, and the lengths of its parts. Those follow: the shape, the
 * bigints and the columns.
 */
export class Summary {
  constructor(readonly variants: Variant[]) {}

  /** The summary has views of `bytes`, and never changes them. */
  static decode({ buffer, byteOffset, length }: Uint8Array): Summary {
    const view = new DataView(buffer, byteOffset, length);
    const variants: Variant[] = [];
    for (let at = 0; at < length; ) {
      const lists: number[][] = [[], [], []];
      for (let index = 0; index < lists.length; index++, at += 4) {
        for (let left = view.getUint32(at); left > 0; left--) {
          at += 4;
          lists[index].push(view.getUint32(at));
        }
      }
      const parts: Uint8Array[] = [];
      for (const bytes of lists[2]) {
        if (at + bytes > length) throw new RangeError('a summary is cut short');
        parts.push(bytes === 0 ? NO_BYTES : new Uint8Array(buffer, byteOffset + at, bytes));
        at += bytes;
      }
      const bigints = parts[1].length === 0 ? [] : (decode(parts[1]) as bigint[]);
      variants.push({ shape: parts[0], ranks: lists[0], types: lists[1], columns: parts.slice(2), bigints });
    }
    return new Summary(variants);
  }

  encode(): Uint8Array {
    return this.variants.length === 1
      ? encodeVariant(this.variants[0])
      : Buffer.concat(this.variants.map(encodeVariant));
  }

  /** The place among the variants of that shape, in whichever order of keys, or -1. */
  indexOf({ shape }: Variant): number {
    return this.variants.findIndex(
      (known) =>
        Buffer.compare(known.shape, shape) === 0 || !differenceOf(decodeShape(known.shape), decodeShape(shape)),
    );
  }

  /** Combines `right` into this one. */
  add(reducer: NamedReducer, right: Summary): this {
    for (const variant of right.variants) {
      const index = this.indexOf(variant);
      if (index < 0) this.variants.push(variant);
      else this.variants[index] = combineVariants(reducer, this.variants[index], variant);
    }
    return this;
  }
}

export function encodeShape(shape: Shape): Uint8Array {
  return Buffer.from(JSON.stringify(shape));
}

export function decodeShape(bytes: Uint8Array): Shape {
  return JSON.parse(new TextDecoder().decode(bytes));
}

function encodeVariant({ shape, ranks, types, columns, bigints }: Variant): Uint8Array {
  const parts = [shape, bigints.length === 0 ? NO_BYTES : encode(bigints)].concat(columns);
  const lengths = parts.map((part) => part.length);
  const words = [ranks.length].concat(ranks, types.length, types, lengths.length, lengths);
  let at = 4 * words.length;
  const bytes = allocate(lengths.reduce((total, length) => total + length, at)) as Buffer;
  for (let index = 0; index < words.length; index++) bytes.writeUInt32BE(words[index], 4 * index);
  for (let index = 0; index < parts.length; at += lengths[index++]) bytes.set(parts[index], at);
  return bytes;
}

function combineVariants(reducer: NamedReducer, left: Variant, right: Variant): Variant {
  const { shape, types } = left;
  const columns = left.columns.map((column, index) => {
    const combined = allocate(column.length);
    combinerFor(reducer, types[index])(combined, column, right.columns[index]);
    return combined;
  });
  const bigints = left.bigints.map((value, index) => BIGINT_REDUCERS[reducer](value, right.bigints[index]));
  return { shape, ranks: left.ranks.concat(right.ranks), types, columns, bigints };
}
