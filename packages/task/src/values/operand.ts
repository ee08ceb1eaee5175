import { decode, encode } from '@shoal/codec';
import { type Combine, combinerFor } from '../reducers/combine.ts';
import { notReducible } from '../reducers/shape.ts';
import { Summary } from '../reducers/summary.ts';
import { allocate } from './allocate.ts';
import { arrayOver, arrayTypeOf, BUFFER, bytesOf, describeArray, describeValue, elementTypeOf } from './arrays.ts';
import { ARRAY_CLASSES, BIGINT_REDUCERS, type NamedReducer, type NumericArray } from './element-types.ts';

/** What a named reducer works on. */
export interface Operand {
  /** An element type, NUMBER, BIGINT or SUMMARY. */
  readonly type: number;
  readonly bytes: Uint8Array;
}

export const NUMBER = BUFFER + 1;
/** Bigints have no fixed width, so they are added as bigints and never wrap. */
export const BIGINT = BUFFER + 2;
export const SUMMARY = BUFFER + 3;
export const FLOAT64 = ARRAY_CLASSES.indexOf(Float64Array);

const number = new Float64Array(1);
const numberBytes = bytesOf(number);

/** An array's operand is a view of it. */
export function toOperand(value: unknown, reducer: NamedReducer): Operand {
  const arrayType = arrayTypeOf(value);
  if (arrayType !== undefined) return { type: elementTypeOf(arrayType), bytes: bytesOf(value as NumericArray) };
  if (typeof value === 'bigint') return { type: BIGINT, bytes: encode(value) };
  if (value instanceof Summary) return { type: SUMMARY, bytes: value.encode() };
  if (typeof value !== 'number') throw notReducible(reducer, describeValue(value));
  const bytes = allocate(8);
  number[0] = value;
  bytes.set(numberBytes);
  return { type: NUMBER, bytes };
}

/** `like` is the caller's own input, if any: a Buffer gives a Buffer. */
export function fromOperand({ type, bytes }: Operand, like: unknown): unknown {
  if (type === BIGINT) return decode(bytes);
  if (type === SUMMARY) return Summary.decode(bytes);
  if (type !== NUMBER) return arrayOver(bytes, arrayTypeOf(like) ?? type);
  numberBytes.set(bytes);
  return number[0];
}

export function isArrayType(type: number): boolean {
  return type <= BUFFER;
}

/** Such operands differ in length, and are combined whole. */
export function isEncoded(type: number): boolean {
  return type >= BIGINT;
}

export function combinerOf(reducer: NamedReducer, type: number): Combine {
  return combinerFor(reducer, type === NUMBER ? FLOAT64 : type);
}

export function combineEncoded(reducer: NamedReducer, type: number, left: Uint8Array, right: Uint8Array): Uint8Array {
  if (type === SUMMARY) return Summary.decode(left).add(reducer, Summary.decode(right)).encode();
  return encode(BIGINT_REDUCERS[reducer](decode(left) as bigint, decode(right) as bigint));
}

export function describeShape(type: number, byteLength: number): string {
  if (isArrayType(type)) return describeArray(type, byteLength);
  if (type === SUMMARY) return 'an array or a record';
  return type === NUMBER ? 'a number' : 'a bigint';
}
