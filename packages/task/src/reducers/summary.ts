import { decode, encode } from '@shoal/codec';
import { arrayTypeOf, bytesOf } from '../values/arrays.ts';
import type { NamedReducer } from '../values/element-types.ts';
import type { Columns } from './columns.ts';
import { combinerFor } from './combine.ts';
import { differenceOf } from './shape.ts';

export const BIGINT_REDUCERS: Record<NamedReducer, (left: bigint, right: bigint) => bigint> = {
  sum: (left, right) => left + right,
  product: (left, right) => left * right,
  min: (left: bigint, right: bigint) => (left < right ? left : right),
  max: (left: bigint, right: bigint) => (left > right ? left : right),
};

/** The members that passed one shape, as JSON, and their combined columns. A large column is empty here. */
export type Variant = [shape: string, ranks: number[], arrays: Columns['arrays'], bigints: bigint[]];

/**
 * The first operand in the reduction of an array or a record, and the only one if that is small. It is reduced like any
 * other, and so checks the shapes on the way: if they agree, it ends with one variant.
 */
export class Summary {
  constructor(readonly variants: Variant[]) {}

  static decode(bytes: Uint8Array): Summary {
    return new Summary(decode(bytes) as Variant[]);
  }

  encode(): Uint8Array {
    return encode(this.variants);
  }

  variantOf(shape: string): Variant | undefined {
    return this.variants.find(([known]) => known === shape || !differenceOf(JSON.parse(known), JSON.parse(shape)));
  }

  /** Combines `right` into this one. */
  add(reducer: NamedReducer, right: Summary): this {
    for (const variant of right.variants) {
      const known = this.variantOf(variant[0]);
      if (!known) {
        this.variants.push(variant);
        continue;
      }
      known[1] = known[1].concat(variant[1]);
      combineColumns(reducer, { arrays: known[2], bigints: known[3] }, { arrays: variant[2], bigints: variant[3] });
    }
    return this;
  }
}

/** Into `left`. */
export function combineColumns(reducer: NamedReducer, left: Columns, right: Columns): void {
  for (const [index, array] of left.arrays.entries()) {
    const bytes = bytesOf(array);
    combinerFor(reducer, arrayTypeOf(array) as number)(bytes, bytes, bytesOf(right.arrays[index]));
  }
  for (const [index, value] of right.bigints.entries()) {
    left.bigints[index] = BIGINT_REDUCERS[reducer](left.bigints[index], value);
  }
}
