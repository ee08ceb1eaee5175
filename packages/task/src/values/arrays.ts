import { ShoalError } from '@shoal/base';
import { ARRAY_CLASSES, type NumericArray } from './element-types.ts';

/** The array types: the element types, then Buffer. */
export const BUFFER = ARRAY_CLASSES.length;
const UINT8 = ARRAY_CLASSES.indexOf(Uint8Array);

const TYPES_BY_PROTOTYPE = new Map<object, number>([
  ...ARRAY_CLASSES.map(({ prototype }, type): [object, number] => [prototype, type]),
  [Buffer.prototype, BUFFER],
]);

/** Undefined for anything but a numeric array of this realm. Subclasses are left to the codec, which refuses them. */
export function arrayTypeOf(value: unknown): number | undefined {
  return ArrayBuffer.isView(value) ? TYPES_BY_PROTOTYPE.get(Object.getPrototypeOf(value)) : undefined;
}

export function elementTypeOf(arrayType: number): number {
  return arrayType === BUFFER ? UINT8 : arrayType;
}

export function elementBytes(arrayType: number): number {
  return ARRAY_CLASSES[elementTypeOf(arrayType)].BYTES_PER_ELEMENT;
}

export function bytesOf(array: NumericArray): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

export function arrayOver(bytes: Uint8Array, arrayType: number): NumericArray {
  const { buffer, byteOffset, length } = bytes;
  if (arrayType === BUFFER) return Buffer.from(buffer, byteOffset, length);
  return new ARRAY_CLASSES[arrayType](buffer, byteOffset, length / elementBytes(arrayType));
}

export function describeArray(arrayType: number, byteLength: number): string {
  return `${ARRAY_CLASSES[elementTypeOf(arrayType)].name}(${byteLength / elementBytes(arrayType)})`;
}

export function describeValue(value: unknown): string {
  const type = arrayTypeOf(value);
  if (type !== undefined) return describeArray(type, (value as NumericArray).byteLength);
  return value === null || value === undefined
    ? String(value)
    : `a value of type ${value.constructor?.name ?? 'Object'}`;
}

/** Whether `into` has exactly the element type and the length of a result. */
export function fits(into: NumericArray, arrayType: number, byteLength: number): boolean {
  const intoType = arrayTypeOf(into);
  return (
    intoType !== undefined && elementTypeOf(intoType) === elementTypeOf(arrayType) && into.byteLength === byteLength
  );
}

/** `into` cannot hold a result. */
export class Misfit extends ShoalError {
  constructor(into: unknown, result: string) {
    super('INVALID_ARGUMENT', `into is ${describeValue(into)}, but the result is ${result}`);
  }
}
