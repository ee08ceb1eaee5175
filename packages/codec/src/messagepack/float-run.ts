import { allocateMemory, type Memory } from '../values/memory.ts';
import type { Packer } from './packer.ts';

const FLOAT64 = 0xcb;
const FLOAT_BYTES = 9;
const RUN_FLOATS = 1024;

/** Taken while in use, since an element's getter may encode something of its own. */
let spare: Memory | undefined;

export function isFloat(value: unknown): value is number {
  return typeof value === 'number' && !Number.isInteger(value);
}

/**
 * Packs `first`, which is the element at `start`, with the floats that follow it, and returns how many that made.
 * msgpackr gets them at once, because passing it each one would box each one.
 */
export function packFloatRun(packer: Packer, first: number, array: unknown[], start: number, end: number): number {
  const memory = spare ?? allocateMemory(RUN_FLOATS * FLOAT_BYTES);
  spare = undefined;
  const { view } = memory;
  const most = Math.min(end - start, RUN_FLOATS);
  view.setFloat64(0, first);
  let count = 1;
  for (; count < most; count++) {
    const element = array[start + count];
    if (!isFloat(element)) break;
    view.setUint8(count * FLOAT_BYTES - 1, FLOAT64);
    view.setFloat64(count * FLOAT_BYTES, element);
  }
  if (count === 1) packer.pack(first);
  else packer.head(FLOAT64, 0, 0, memory.before(count * FLOAT_BYTES - 1));
  spare = memory;
  return count;
}
