/** The typed arrays that named reducers and `into` take. */
export type NumericArray =
  | Float64Array
  | Float32Array
  | Int32Array
  | Uint32Array
  | Int16Array
  | Uint16Array
  | Int8Array
  | Uint8Array
  | BigInt64Array
  | BigUint64Array;

export interface ArrayClass {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  readonly prototype: NumericArray;
  new (length: number): NumericArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): NumericArray;
}

/** An element type is an index into this list. It crosses the wire, so the order is fixed. */
export const ARRAY_CLASSES: readonly ArrayClass[] = [
  Float64Array,
  Float32Array,
  Int32Array,
  Uint32Array,
  Int16Array,
  Uint16Array,
  Int8Array,
  Uint8Array,
  BigInt64Array,
  BigUint64Array,
];

/** Element by element on arrays. */
export type NamedReducer = 'sum' | 'product' | 'min' | 'max';
export const NAMED_REDUCERS: readonly NamedReducer[] = ['sum', 'product', 'min', 'max'];

export const NUMBER_REDUCERS: Record<NamedReducer, (left: number, right: number) => number> = {
  sum: (left, right) => left + right,
  product: (left, right) => left * right,
  min: Math.min,
  max: Math.max,
};

export const BIGINT_REDUCERS: Record<NamedReducer, (left: bigint, right: bigint) => bigint> = {
  sum: (left, right) => left + right,
  product: (left, right) => left * right,
  min: (left: bigint, right: bigint) => (left < right ? left : right),
  max: (left: bigint, right: bigint) => (left > right ? left : right),
};
