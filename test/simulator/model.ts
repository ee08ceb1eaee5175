/** The values that members pass, and what plain sequential code makes of them. It knows nothing of trees or rings. */
import type { ARRAY_CLASSES, NamedReducer } from '../../packages/task/src/values/element-types.ts';
import { hash } from './random.ts';

// biome-ignore lint/suspicious/noExplicitAny: a seed picks the types of operators and values at run time
export type Loose = any;

/** 'inexact' is a Float64Array whose sum depends on the order. */
export type Form = (typeof ARRAY_CLASSES)[number] | 'inexact' | 'number' | 'bigint' | 'list' | 'record' | 'model';

const encoded = Buffer.alloc(2 ** 20);

/** It encodes every value into the same memory. */
export const TEXT_CODEC = {
  id: 'text',
  encode: (value: unknown) => encoded.subarray(0, encoded.write(JSON.stringify(value))),
  decode: (bytes: Uint8Array) => JSON.parse(Buffer.from(bytes).toString()),
};

/** Not commutative, and it spoils both its arguments. */
export function concatenateInPlace(left: number[], right: number[]): number[] {
  for (const item of right.splice(0)) left.push(item);
  return left;
}

/** The same arguments give an equal value. Factors are 1 or 2, so that a product is exact in any order. */
export function makeValue(form: Form, length: number, key: number, reducer?: unknown): Loose {
  const at = (index: number): number => 1 + (hash(key, index) % (reducer === 'product' ? 2 : 100));
  if (form === 'number') return at(0);
  if (form === 'bigint') return BigInt(at(0)) << 70n;
  if (form === 'model') {
    const leaf = (form: Form, index: number, size = length) => makeValue(form, size, key + index, reducer);
    // Now and then a column is long enough for a reduction of its own. The order of keys differs between members.
    const layers = [
      leaf(Float32Array, 1),
      { bias: leaf(Int32Array, 2), weights: leaf(Float32Array, 3, length % 4 === 1 ? 2100 : 3) },
    ];
    const entries = Object.entries({ layers, loss: leaf('number', 4), seen: leaf('bigint', 5), list: leaf('list', 6) });
    return Object.fromEntries(key % 2 ? entries : entries.reverse());
  }
  const items = Array.from({ length }, (_, index) => at(index));
  if (form === 'list') return items;
  if (form === 'inexact') return Float64Array.from(items, (item) => 1 / item);
  // Now and then the array is long enough to travel as a segment of its own.
  if (form === 'record') return { items, weights: new Float64Array(key % 64 === 0 ? 600 : length).fill(key) };
  // A view into a larger buffer, so that offsets matter.
  const array: Loose = new form(length + 1).subarray(1);
  array.set(form.name.startsWith('Big') ? items.map(BigInt) : items);
  return array;
}

const COMBINE: Record<NamedReducer, (left: Loose, right: Loose) => Loose> = {
  sum: (left, right) => left + right,
  product: (left, right) => left * right,
  min: (left: bigint, right: bigint) => (left < right ? left : right),
  max: (left: bigint, right: bigint) => (left > right ? left : right),
};

export function reduced(reducer: unknown, values: Loose[]): Loose {
  if (typeof reducer === 'function') return values.flat();
  const combine = COMBINE[reducer as NamedReducer];
  const combineDeeply = (left: Loose, right: Loose): Loose => {
    if (typeof left !== 'object') return combine(left, right);
    if (left.map) return left.map((item: unknown, index: number) => combineDeeply(item, right[index]));
    return Object.fromEntries(Object.keys(left).map((key) => [key, combineDeeply(left[key], right[key])]));
  };
  return values.reduce(combineDeeply);
}

/** Deals `length` items out like cards. */
export function evenCounts(length: number, hands: number): number[] {
  const counts = new Array(hands).fill(0);
  for (let item = 0; item < length; item++) counts[item % hands]++;
  return counts;
}

export function shareAt(items: Loose, counts: readonly number[], index: number): Loose {
  if (index < 0) return items.slice(0, 0);
  const start = counts.slice(0, index).reduce((sum, count) => sum + count, 0);
  return items.slice(start, start + counts[index]);
}

/** Overwrites a value, as a caller may once it has the value back. */
export function spoil(value: Loose): void {
  if (ArrayBuffer.isView(value)) new Uint8Array(value.buffer, value.byteOffset, value.byteLength).fill(0xee);
  else if (typeof value === 'object' && value !== null) {
    for (const part of value instanceof Map ? value.values() : Object.values(value)) spoil(part);
    if (Array.isArray(value)) value.length = 0;
  }
}

/** An array for `pieces` end to end. In place, the input, which is an array or a list of them, moves into its memory. */
export function intoFor(pieces: Loose[], input: Loose, isInPlace: boolean): { into: Loose; input: Loose } {
  const lengthOf = (arrays: Loose[]): number => arrays.reduce((sum, { length }) => sum + length, 0);
  const inputs = isInPlace && input ? [input].flat() : [];
  const memory = new pieces[0].constructor(Math.max(lengthOf(pieces), lengthOf(inputs)));
  spoil(memory);
  const views = inputs.map((array, index) => {
    const start = lengthOf(inputs.slice(0, index));
    memory.set(array, start);
    return memory.subarray(start, start + array.length);
  });
  const moved = Array.isArray(input) ? views : views[0];
  return { into: memory.subarray(0, lengthOf(pieces)), input: isInPlace ? moved : input };
}
