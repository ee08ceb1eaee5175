import { type ArrayClass, BIGINT_REDUCERS, type NamedReducer, NUMBER_REDUCERS } from '../values/element-types.ts';
import { BLOCK_BYTES, type Kernel, type Workspace } from './workspace.ts';

const INTEGER_REDUCERS = { ...NUMBER_REDUCERS, product: Math.imul };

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
        return scalarKernel(elements, width, BIGINT_REDUCERS[reducer]);
      }
      const isFloat = elements instanceof Float64Array || elements instanceof Float32Array;
      return scalarKernel(elements, width, (isFloat ? NUMBER_REDUCERS : INTEGER_REDUCERS)[reducer]);
    },
  };
}
