import type { ArrayClass, NamedReducer } from '../values/element-types.ts';

/** Operands pass through a workspace in blocks of this size, so that they are still in cache when they are combined. */
export const BLOCK_BYTES = 65_536;

/** Combines the first `length` bytes of the two blocks into the left one. It may overwrite the rest of that block. */
export type Kernel = (length: number) => void;

/** Aligned memory that kernels can reach. A thread has one. */
export interface Workspace {
  /** The left block, then the right one. */
  readonly memory: Uint8Array;
  kernel(reducer: NamedReducer, arrayClass: ArrayClass): Kernel;
}
