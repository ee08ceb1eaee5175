import type { ArrayClass, NamedReducer } from '../values/element-types.ts';
import { BLOCK_BYTES, type Kernel, type Workspace } from './workspace.ts';

type Operations<T> = Record<NamedReducer, (a: T, b: T) => T>;

const ON_FLOATS: Operations<number> = { sum: (a, b) => a + b, product: (a, b) => a * b, min: Math.min, max: Math.max };
const ON_INTEGERS: Operations<number> = { ...ON_FLOATS, product: Math.imul };
const ON_BIGINTS: Operations<bigint> = {
  sum: (a, b) => a + b,
  product: (a, b) => a * b,
  // biome-ignore lint/complexity/useMathMinMax: Math does not take bigints
  min: (a, b) => (a < b ? a : b),
  // biome-ignore lint/complexity/useMathMinMax: Math does not take bigints
  max: (a, b) => (a > b ? a : b),
};

function scalarKernel<T>(elements: Record<number, T>, width: number, operation: (a: T, b: T) => T): Kernel {
  const right = BLOCK_BYTES / width;
  return (length) => {
    for (let i = 0; i < length / width; i++) elements[i] = operation(elements[i], elements[right + i]);
  };
}

/** The same results as the SIMD workspace, in plain JavaScript. */
export function createScalarWorkspace(): Workspace {
  const memory = new Uint8Array(2 * BLOCK_BYTES);
  return {
    memory,
    kernel(reducer: NamedReducer, arrayClass: ArrayClass): Kernel {
      const width = arrayClass.BYTES_PER_ELEMENT;
      const elements = new arrayClass(memory.buffer, 0, memory.length / width);
      if (elements instanceof BigInt64Array || elements instanceof BigUint64Array) {
        return scalarKernel(elements, width, ON_BIGINTS[reducer]);
      }
      const isFloat = elements instanceof Float64Array || elements instanceof Float32Array;
      return scalarKernel(elements, width, (isFloat ? ON_FLOATS : ON_INTEGERS)[reducer]);
    },
  };
}
