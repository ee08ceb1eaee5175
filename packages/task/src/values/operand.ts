import { ShoalError } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import { type Combine, combinerFor } from '../reducers/combine.ts';
import { allocate } from './allocate.ts';
import { arrayOver, arrayTypeOf, BUFFER, bytesOf, describeArray, describeValue, elementTypeOf } from './arrays.ts';
import { ARRAY_CLASSES, type NamedReducer, type NumericArray } from './element-types.ts';

/** What a named reducer works on. */
export interface Operand {
  /** An element type, NUMBER or BIGINT. */
  readonly type: number;
  readonly bytes: Uint8Array;
}

export const NUMBER = BUFFER + 1;
/** Bigints have no fixed width, so they are added as bigints and never wrap. */
export const BIGINT = BUFFER + 2;
export const FLOAT64 = ARRAY_CLASSES.indexOf(Float64Array);

const BIGINT_REDUCERS: Record<NamedReducer, (left: bigint, right: bigint) => bigint> = {
  sum: (left, right) => left + right,
  product: (left, right) => left * right,
  min: (left: bigint, right: bigint) => (left < right ? left : right),
  max: (left: bigint, right: bigint) => (left > right ? left : right),
};

const number = new Float64Array(1);
const numberBytes = bytesOf(number);

/** An array's operand is a view of it. */
export function toOperand(value: unknown, reducer: NamedReducer): Operand {
  const arrayType = arrayTypeOf(value);
  if (arrayType !== undefined) return { type: elementTypeOf(arrayType), bytes: bytesOf(value as NumericArray) };
  if (typeof value === 'bigint') return { type: BIGINT, bytes: encode(value) };
  if (typeof value !== 'number') {
    const expected = 'a number, a bigint or a typed array';
    throw new ShoalError('INVALID_ARGUMENT', `the '${reducer}' reducer takes ${expected}, got ${describeValue(value)}`);
  }
  const bytes = allocate(8);
  number[0] = value;
  bytes.set(numberBytes);
  return { type: NUMBER, bytes };
}

/** `like` is the caller's own input, if any: a Buffer gives a Buffer. */
export function fromOperand({ type, bytes }: Operand, like: unknown): unknown {
  if (type === BIGINT) return decode(bytes);
  if (type !== NUMBER) return arrayOver(bytes, arrayTypeOf(like) ?? type);
  numberBytes.set(bytes);
  return number[0];
}

export function isArrayType(type: number): boolean {
  return type <= BUFFER;
}

export function combinerOf(reducer: NamedReducer, type: number): Combine {
  return combinerFor(reducer, type === NUMBER ? FLOAT64 : type);
}

export function combineBigints(reducer: NamedReducer, left: Uint8Array, right: Uint8Array): Uint8Array {
  return encode(BIGINT_REDUCERS[reducer](decode(left) as bigint, decode(right) as bigint));
}

export function describeShape(type: number, byteLength: number): string {
  if (isArrayType(type)) return describeArray(type, byteLength);
  return type === NUMBER ? 'a number' : 'a bigint';
}

/** `bytes[start, end)`, without a new view when that is all of it. */
export function part(bytes: Uint8Array, start: number, end: number): Uint8Array {
  return end - start === bytes.length ? bytes : bytes.subarray(start, end);
}
