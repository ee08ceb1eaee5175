import { ShoalError } from '@shoal/base';
import { arrayTypeOf, UINT8 } from '../values/arrays.ts';
import { ARRAY_CLASSES, type NamedReducer, type NumericArray } from '../values/element-types.ts';
import { copyInto, Memory, sliceOf } from '../values/memory.ts';
import { createScalarWorkspace } from './scalar-workspace.ts';
import { createSimdWorkspace } from './simd-workspace.ts';
import { BLOCK_BYTES, type Kernel, type Workspace } from './workspace.ts';

/**
 * Sets `out[i] = left[i] op right[i]` for the elements in those bytes. The three have one length, a whole number of
 * elements, and any alignment. `out` is either the very same memory as an operand, or does not overlap it.
 */
export type Combine = (out: Uint8Array, left: Uint8Array, right: Uint8Array) => void;

/** One reducer on one element type. The first operand goes to the start of `memory`, and each next one to BLOCK_BYTES. */
export class Accumulator {
  constructor(
    readonly memory: Memory,
    readonly kernel: Kernel,
    private readonly elementBytes: number,
  ) {}

  /** Copies the result to the byte offset `at` in `target`. */
  copyTo(target: NumericArray, at: number, length: number): void {
    copyInto(target, arrayTypeOf(target) as number, at, this.memory.buffer, 0, length);
  }

  readonly combine: Combine = (out, left, right) => {
    const { length } = out;
    if (left.length !== length || right.length !== length || length % this.elementBytes !== 0) {
      throw new ShoalError(
        'SHAPE_MISMATCH',
        `Cannot combine ${left.length} and ${right.length} bytes into ${length}, as elements of ${this.elementBytes} bytes`,
      );
    }
    for (let start = 0; start < length; start += BLOCK_BYTES) {
      const end = Math.min(length, start + BLOCK_BYTES);
      this.memory.store(0, sliceOf(left, start, end), UINT8);
      this.memory.store(BLOCK_BYTES, sliceOf(right, start, end), UINT8);
      this.kernel(end - start);
      this.copyTo(out, start, end - start);
    }
  };
}

const accumulators: Record<NamedReducer, Accumulator[]> = { sum: [], product: [], min: [], max: [] };
let shared: { workspace: Workspace; memory: Memory } | undefined;

export function accumulatorFor(reducer: NamedReducer, elementType: number): Accumulator {
  return accumulators[reducer]?.[elementType] ?? createAccumulator(reducer, elementType);
}

export function combinerFor(reducer: NamedReducer, elementType: number): Combine {
  return accumulatorFor(reducer, elementType).combine;
}

function createAccumulator(reducer: NamedReducer, elementType: number): Accumulator {
  const arrayClass = ARRAY_CLASSES[elementType];
  if (!Object.hasOwn(accumulators, reducer) || !arrayClass) {
    throw new ShoalError('INVALID_ARGUMENT', `There is no reducer '${reducer}' for element type ${elementType}`);
  }
  if (!shared) {
    const workspace = createWorkspace();
    shared = { workspace, memory: new Memory(workspace.memory.buffer) };
  }
  const kernel = shared.workspace.kernel(reducer, arrayClass);
  accumulators[reducer][elementType] = new Accumulator(shared.memory, kernel, arrayClass.BYTES_PER_ELEMENT);
  return accumulators[reducer][elementType];
}

function createWorkspace(): Workspace {
  try {
    return createSimdWorkspace();
  } catch {
    // A WebAssembly memory reserves gigabytes of address space, which batch systems often deny with `ulimit -v`.
    return createScalarWorkspace();
  }
}
