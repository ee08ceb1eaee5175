import { CodecError, malformed } from '../codec-error.ts';

export type Binary = ArrayBuffer | ArrayBufferView;

/** What can be decoded: a buffer, or the bytes that any view covers. */
export type Bytes = ArrayBufferLike | ArrayBufferView;

interface ViewClass {
  /** A DataView has none. */
  readonly BYTES_PER_ELEMENT?: number;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): ArrayBufferView;
}

/** A type's position in this list is its number on the wire. */
export const BINARY_TYPES: readonly string[] = [
  'Uint8Array',
  'Buffer',
  'ArrayBuffer',
  'Int8Array',
  'Uint8ClampedArray',
  'Int16Array',
  'Uint16Array',
  'Int32Array',
  'Uint32Array',
  'Float32Array',
  'Float64Array',
  'BigInt64Array',
  'BigUint64Array',
  'Float16Array',
  'DataView',
];
export const UINT8_ARRAY = 0;
const BUFFER = 1;
const ARRAY_BUFFER = 2;

/** V8 keeps typed arrays up to this size on its heap, where they are many times cheaper to make. */
const ON_HEAP_BYTES = 64;

const VIEW_CLASSES = BINARY_TYPES.map((name) => Reflect.get(globalThis, name) as ViewClass | undefined);

/** True for Buffers too, and for arrays made in another realm. */
export function isBytes(value: unknown): value is Uint8Array {
  return (
    value instanceof Uint8Array ||
    (ArrayBuffer.isView(value) && Reflect.get(value, Symbol.toStringTag) === 'Uint8Array')
  );
}

function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/** True for shared memory too, and for buffers made in another realm. */
export function isBufferOrView(value: unknown): value is Bytes {
  return ArrayBuffer.isView(value) || ['ArrayBuffer', 'SharedArrayBuffer'].includes(kindOf(value));
}

export function toBytes(input: Bytes): Uint8Array {
  if (input instanceof Uint8Array) return input;
  if (!isBufferOrView(input)) {
    const kind = kindOf(input);
    const hint = kind === 'Blob' ? "; set the WebSocket's binaryType to 'arraybuffer', or await its arrayBuffer()" : '';
    throw new CodecError('BAD_ARGUMENT', `expected an ArrayBuffer or a view of one, got ${kind}${hint}`);
  }
  try {
    return viewOf(input);
  } catch (cause) {
    throw new CodecError('BAD_ARGUMENT', `this ${kindOf(input)} is detached, or larger than a Uint8Array can be`, {
      cause,
    });
  }
}

function viewOf(value: Bytes): Uint8Array {
  return ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value);
}

/** The value's own memory, not a copy. */
export function bytesOf(value: Binary, type: number): Uint8Array {
  // Asking a small array for its buffer moves it off the heap, which costs more than encoding it.
  if (type === UINT8_ARRAY && value.byteLength > 0) return value as Uint8Array;
  try {
    return viewOf(value);
  } catch (cause) {
    // Making a view fails with a TypeError on detached memory, and with a RangeError on too much.
    if (!(cause instanceof RangeError))
      throw new CodecError('UNSUPPORTED', 'cannot encode a detached buffer', { cause });
    throw new CodecError('TOO_LARGE', `${value.byteLength} bytes are more than one Uint8Array can hold`, { cause });
  }
}

/** Builds a value on `bytes`, which the caller gives up. Copies only where the type cannot sit on them. */
export function adoptBytes(bytes: Uint8Array, type: unknown): Binary {
  if (type === UINT8_ARRAY && bytes.constructor === Uint8Array) return bytes;
  const { buffer, byteOffset, byteLength } = bytes;
  if (type === ARRAY_BUFFER) {
    return buffer instanceof ArrayBuffer && buffer.byteLength === byteLength ? buffer : new Uint8Array(bytes).buffer;
  }
  if (type === BUFFER) return globalThis.Buffer?.from(buffer, byteOffset, byteLength) ?? bytes;
  if (typeof type !== 'number' || !BINARY_TYPES[type]) throw malformed('unknown binary type');
  const View = VIEW_CLASSES[type];
  if (!View) throw new CodecError('UNKNOWN_CLASS', `this runtime has no ${BINARY_TYPES[type]}`);
  const width = View.BYTES_PER_ELEMENT ?? 1;
  if (byteLength % width !== 0) throw malformed(`${byteLength} bytes do not make a ${BINARY_TYPES[type]}`);
  if (byteOffset % width === 0) return new View(buffer, byteOffset, byteLength / width);
  return new View(new Uint8Array(bytes).buffer, 0, byteLength / width);
}

/** Always a plain Uint8Array with memory of its own, which `Buffer.prototype.slice` would not give. */
export function copyBytes(source: Uint8Array, start: number, end: number): Uint8Array<ArrayBuffer> {
  // A Buffer's own `subarray` is several times slower.
  if (end - start > ON_HEAP_BYTES)
    return new Uint8Array(new Uint8Array(source.buffer, source.byteOffset + start, end - start));
  const copy = new Uint8Array(end - start);
  for (let i = start; i < end; i++) copy[i - start] = source[i];
  return copy;
}

const staging = new Uint8Array(ON_HEAP_BYTES);
const stagingViews = BINARY_TYPES.map((_, type) =>
  type > ARRAY_BUFFER && VIEW_CLASSES[type]?.BYTES_PER_ELEMENT
    ? (adoptBytes(staging, type) as Float64Array)
    : undefined,
);

/** A value with memory of its own. A small one is sliced from a staging area, which keeps it on the heap. */
export function copyBinary(source: Uint8Array, start: number, end: number, type: number): Binary {
  const view = stagingViews[type];
  const size = end - start;
  if (!view || size > ON_HEAP_BYTES || size % view.BYTES_PER_ELEMENT !== 0)
    return adoptBytes(copyBytes(source, start, end), type);
  for (let i = 0; i < size; i++) staging[i] = source[start + i];
  return view.slice(0, size / view.BYTES_PER_ELEMENT);
}
