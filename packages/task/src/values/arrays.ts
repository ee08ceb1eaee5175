import { isDetached, ShoalError } from '@shoal/base';
import { allocateOwn } from './allocate.ts';
import { ARRAY_CLASSES, type NumericArray } from './element-types.ts';

/** The array types: the element types, then Buffer. */
export const BUFFER = ARRAY_CLASSES.length;
export const UINT8 = ARRAY_CLASSES.indexOf(Uint8Array);

const TYPES_BY_PROTOTYPE = new Map<object, number>([
  ...ARRAY_CLASSES.map(({ prototype }, type): [object, number] => [prototype, type]),
  [Buffer.prototype, BUFFER],
]);

let lastPrototype: object = Buffer.prototype;
let lastType = BUFFER;

/** What `arrayTypeOf` accepts, for a message. */
export const PLAIN_ARRAY = 'a typed array that is not clamped, detached or of a subclass';

/** Undefined for anything but a numeric array of this realm. The codec refuses subclasses and detached arrays. */
export function arrayTypeOf(value: unknown): number | undefined {
  if (!ArrayBuffer.isView(value) || isDetached(value)) return undefined;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === lastPrototype) return lastType;
  const type = TYPES_BY_PROTOTYPE.get(prototype);
  if (type === undefined) return undefined;
  lastPrototype = prototype;
  lastType = type;
  return type;
}

/** Up to this size, clearing a new array costs less than asking Node for one that is not cleared. */
const CLEARED_BYTES = 8192;

/** For a result, which has its buffer to itself. The caller fills all of it. */
export function newArray(arrayType: number, byteLength: number): NumericArray {
  if (arrayType === BUFFER || byteLength > CLEARED_BYTES) return arrayOver(allocateOwn(byteLength), arrayType);
  const arrayClass = ARRAY_CLASSES[arrayType];
  return new arrayClass(byteLength / arrayClass.BYTES_PER_ELEMENT);
}

export function copyArray(array: NumericArray): NumericArray {
  const copy = newArray(arrayTypeOf(array) as number, array.byteLength);
  copy.set(array as never);
  return copy;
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
  if (ArrayBuffer.isView(value) && isDetached(value)) return `a detached ${value.constructor.name}`;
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
