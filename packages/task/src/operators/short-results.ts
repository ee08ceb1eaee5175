/** How a call on the short path makes its result, from frames that are still where they arrived. */
import type { ReductionPlan } from '../collectives/direct/reducing.ts';
import { accumulatorFor } from '../reducers/combine.ts';
import { BLOCK_BYTES } from '../reducers/workspace.ts';
import type { Frame } from '../transport/frame.ts';
import { BUFFER, newArray } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { copyInto } from '../values/memory.ts';
import { NUMBER } from '../values/operand.ts';

/** A call that has sent all its messages and has all its sources'. A type is -1 where there is no array. */
export interface ShortCall {
  readonly rank: number;
  /** In rank order. */
  readonly frames: readonly Frame[];
  readonly own: NumericArray | undefined;
  readonly ownType: number;
  readonly into: NumericArray | undefined;
  readonly intoType: number;
  /** The tag and the size of the value that it was given. */
  readonly tag: number;
  readonly whole: number;
}

/** Returned, with nothing written, for frames that the general call has to decode or to refuse. */
export const DECLINED = Symbol('declined');

export type ShortResult = (call: ShortCall) => unknown;

export const noResult: ShortResult = () => undefined;

/** A scatter's root keeps no share for itself. */
export const emptyShare: ShortResult = ({ tag }) => newArray(tag, 0);

export const receivedArray: ShortResult = ({ frames, into, intoType }) => {
  const { tag, buffer, start, length } = frames[0];
  if (into === undefined ? tag > BUFFER : tag !== intoType || into.byteLength !== length) return DECLINED;
  const target = into ?? newArray(tag, length);
  copyInto(target, tag, 0, buffer, start, length);
  return target;
};

/** Every source's array and the caller's own, if it has one, in rank order. */
export const collectedArrays: ShortResult = ({ frames, own, ownType, into, intoType, rank }) => {
  const count = frames.length;
  let bytes = own === undefined ? 0 : own.byteLength;
  let ownStart = 0;
  for (let index = 0; index < count; index++) {
    const { tag, length } = frames[index];
    if (into === undefined ? tag > BUFFER : tag !== intoType) return DECLINED;
    ownStart += index < rank ? length : 0;
    bytes += length;
  }
  if (into !== undefined && (bytes !== into.byteLength || (own !== undefined && ownType !== intoType))) return DECLINED;
  const values = new Array<NumericArray>(own === undefined ? count : count + 1);
  const width = into === undefined ? 1 : into.BYTES_PER_ELEMENT;
  const ownBytes = own === undefined ? 0 : own.byteLength;
  // The caller's own array goes first, since it may be a part of `into`.
  if (own !== undefined) {
    const end = ownStart + ownBytes;
    values[rank] = into === undefined ? newArray(ownType, ownBytes) : into.subarray(ownStart / width, end / width);
    values[rank].set(own as never);
  }
  for (let index = 0, before = 0; index < count; index++) {
    const { tag, buffer, start, length } = frames[index];
    const isAfterOwn = own !== undefined && index >= rank;
    const at = before + (isAfterOwn ? ownBytes : 0);
    const target = into === undefined ? newArray(tag, length) : into.subarray(at / width, (at + length) / width);
    copyInto(target, tag, 0, buffer, start, length);
    values[index + (isAfterOwn ? 1 : 0)] = target;
    before += length;
  }
  return values;
};

/** The operands combined in rank order, as `Reducing` does it. */
export function combinedOperands({ reducer, ranks }: ReductionPlan): ShortResult {
  return (call) => {
    const { frames, ownType: type, into, rank, tag, whole } = call;
    const own = call.own as NumericArray;
    for (let index = 0; index < frames.length; index++) {
      if (frames[index].tag !== tag || frames[index].whole !== whole) return DECLINED;
    }
    const total = own.byteLength;
    const width = own.BYTES_PER_ELEMENT;
    const { memory, kernel } = accumulatorFor(reducer, type);
    const blocks = memory.viewOf(type);
    const output = tag === NUMBER ? undefined : (into ?? newArray(type, total));
    for (let start = 0; start < total; start += BLOCK_BYTES) {
      const length = Math.min(total - start, BLOCK_BYTES);
      for (let from = 0; from < ranks; from++) {
        const at = from === 0 ? 0 : BLOCK_BYTES;
        if (from === rank) {
          const part = length === total ? own : own.subarray(start / width, (start + length) / width);
          blocks.set(part as never, at / width);
        } else {
          const frame = frames[from - (from < rank ? 0 : 1)];
          copyInto(blocks, type, at, frame.buffer, frame.start + start, length);
        }
        if (from > 0) kernel(length);
      }
      if (output !== undefined) copyInto(output, type, start, memory.buffer, 0, length);
    }
    return output ?? blocks[0];
  };
}
