import { BUFFER, bytesOf, elementTypeOf } from './arrays.ts';
import { copyBytes, NATIVE_COPY_BYTES } from './copy-bytes.ts';
import { ARRAY_CLASSES, type NumericArray } from './element-types.ts';

/** By array type. */
const VIEW_CLASSES = Array.from({ length: BUFFER + 1 }, (_, type) => ARRAY_CLASSES[elementTypeOf(type)]);

/**
 * Memory of Shoal's own, such as a ring, that users' arrays are copied into. Copies go through a view with the array's
 * own element type, because reading the `buffer` of a small array makes V8 move it off its heap, which costs a malloc.
 */
export class Memory {
  readonly bytes: Uint8Array;
  private readonly views: (NumericArray | undefined)[] = VIEW_CLASSES.map(() => undefined);
  private readonly isShared: boolean;

  constructor(readonly buffer: ArrayBufferLike) {
    this.bytes = new Uint8Array(buffer);
    this.isShared = buffer instanceof SharedArrayBuffer;
  }

  viewOf(type: number): NumericArray {
    this.views[type] ??= new VIEW_CLASSES[type](
      this.buffer,
      0,
      this.bytes.length / VIEW_CLASSES[type].BYTES_PER_ELEMENT,
    );
    return this.views[type];
  }

  /** `at` is a multiple of 8. */
  store(at: number, array: NumericArray, type: number): void {
    if (this.isShared && array.byteLength >= NATIVE_COPY_BYTES) copyBytes(this.bytes, at, bytesOf(array));
    else (this.views[type] ?? this.viewOf(type)).set(array as never, at / array.BYTES_PER_ELEMENT);
  }
}

/** Copies `length` bytes from `start` in `buffer` to the byte offset `at` in `target`, an array of that type. */
export function copyInto(
  target: NumericArray,
  type: number,
  at: number,
  buffer: ArrayBufferLike,
  start: number,
  length: number,
): void {
  const width = target.BYTES_PER_ELEMENT;
  if (start % width === 0 && (length < NATIVE_COPY_BYTES || buffer instanceof ArrayBuffer)) {
    target.set(new VIEW_CLASSES[type](buffer, start, length / width) as never, at / width);
  } else {
    copyBytes(bytesOf(target), at, new Uint8Array(buffer, start, length));
  }
}

/** The bytes from `start` to `end` of an array, which is the array itself if that is all of it. */
export function sliceOf<T extends NumericArray>(array: T, start: number, end: number): T {
  const width = array.BYTES_PER_ELEMENT;
  return end - start === array.byteLength ? array : (array.subarray(start / width, end / width) as T);
}
