import { ShoalError } from '@shoal/base';
import { copyBytes } from '../values/copy-bytes.ts';
import { ARRAY_CLASSES, NAMED_REDUCERS, type NamedReducer } from '../values/element-types.ts';
import { createScalarWorkspace } from './scalar-workspace.ts';
import { createSimdWorkspace } from './simd-workspace.ts';
import { BLOCK_BYTES, type Kernel, type Workspace } from './workspace.ts';

/**
 * Sets `out[i] = left[i] op right[i]` for the elements in those bytes. The three have one length, a whole number of
 * elements, and any alignment. `out` is either the very same memory as an operand, or does not overlap it.
 */
export type Combine = (out: Uint8Array, left: Uint8Array, right: Uint8Array) => void;

const combiners = new Map<NamedReducer, Combine[]>(NAMED_REDUCERS.map((reducer) => [reducer, []]));
let workspace: Workspace | undefined;

export function combinerFor(reducer: NamedReducer, elementType: number): Combine {
  const byType = combiners.get(reducer);
  const arrayClass = ARRAY_CLASSES[elementType];
  if (!byType || !arrayClass) {
    throw new ShoalError('INVALID_ARGUMENT', `There is no reducer '${reducer}' for element type ${elementType}`);
  }
  workspace ??= createWorkspace();
  byType[elementType] ??= blockwise(
    workspace.memory,
    workspace.kernel(reducer, arrayClass),
    arrayClass.BYTES_PER_ELEMENT,
  );
  return byType[elementType];
}

function createWorkspace(): Workspace {
  try {
    return createSimdWorkspace();
  } catch {
    // A WebAssembly memory reserves gigabytes of address space, which batch systems often deny with `ulimit -v`.
    return createScalarWorkspace();
  }
}

function blockwise(memory: Uint8Array, kernel: Kernel, elementBytes: number): Combine {
  // Making a view costs as much as the rest of a small call, and lengths tend to repeat.
  let result = memory.subarray(0, 0);

  function combineBlock(out: Uint8Array, offset: number, left: Uint8Array, right: Uint8Array): void {
    const length = left.length;
    copyBytes(memory, 0, left);
    copyBytes(memory, BLOCK_BYTES, right);
    kernel(length);
    if (result.length !== length) result = memory.subarray(0, length);
    copyBytes(out, offset, result);
  }

  return (out, left, right) => {
    const length = out.length;
    if (left.length !== length || right.length !== length || length % elementBytes !== 0) {
      throw new ShoalError(
        'SHAPE_MISMATCH',
        `Cannot combine ${left.length} and ${right.length} bytes into ${length}, as elements of ${elementBytes} bytes`,
      );
    }
    if (length <= BLOCK_BYTES) {
      combineBlock(out, 0, left, right);
      return;
    }
    for (let start = 0; start < length; start += BLOCK_BYTES) {
      const end = start + BLOCK_BYTES;
      combineBlock(out, start, left.subarray(start, end), right.subarray(start, end));
    }
  };
}
