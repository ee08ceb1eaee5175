// A call of msgpackr for each number of a long array costs more than the number does, and boxes each float. So it gets
// them as a run of bytes, which are the ones that it would write.
import { allocateMemory, type Memory } from '../values/memory.ts';
import type { Packer } from './packer.ts';

const RUN_BYTES = 8192;
const MOST_NUMBER_BYTES = 9;

/** Taken while in use, since an element's getter may encode something of its own. */
let spare: Memory | undefined;

/** Packs the numbers that `array` starts with, and returns how many there were. */
export function packNumbers(packer: Packer, array: unknown[], length: number): number {
  const memory = spare ?? allocateMemory(RUN_BYTES + MOST_NUMBER_BYTES);
  spare = undefined;
  const { view } = memory;
  let size = 0;
  let count = 0;
  for (; count < length; count++) {
    const element = array[count];
    if (typeof element !== 'number') break;
    size += writeNumber(view, size, element);
    if (size < RUN_BYTES) continue;
    packer.bytes(memory.before(size));
    size = 0;
  }
  packer.bytes(memory.before(size));
  spare = memory;
  return count;
}

/** A NaN can carry bits that no program sees and that the engine may change. Equal values should give equal bytes. */
export function canonical(value: number): number {
  return Number.isNaN(value) ? Number.NaN : value;
}

/** Returns the size. */
function writeNumber(view: DataView, at: number, value: number): number {
  const integer = value | 0;
  if (integer !== value ? value >>> 0 !== value : Object.is(value, -0)) {
    view.setUint8(at, 0xcb);
    view.setFloat64(at + 1, canonical(value));
    return 9;
  }
  if (value >= -32 && value < 128) {
    view.setUint8(at, integer);
    return 1;
  }
  // The operand has 2^scale bytes: one for up to 8 bits, two for up to 16, and else four.
  const bits = value < 0 ? 33 - Math.clz32(~integer) : 32 - Math.clz32(integer);
  const scale = 32 - Math.clz32((bits - 1) >> 3);
  view.setUint8(at, (value < 0 ? 0xd0 : 0xcc) + scale);
  view.setInt32(at + 1, integer << (32 - (8 << scale)));
  return 1 + (1 << scale);
}
