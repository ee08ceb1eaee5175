/** The `into` arrays of pending calls, in all groups. Two calls that filled one would spoil each other's result. */
import { ShoalError } from '@shoal/base';
import type { Work } from '../lanes/lane.ts';
import type { NumericArray } from '../values/element-types.ts';

export const arraysBeingFilled = new Map<NumericArray, Work>();

export function requireUnused(into: NumericArray): void {
  if (arraysBeingFilled.size > 0 && arraysBeingFilled.has(into)) {
    throw new ShoalError('INVALID_ARGUMENT', 'into is being filled by another call: await that');
  }
}

/** The array may have passed to another call already. */
export function releaseInto(work: Work): void {
  if (work.into && arraysBeingFilled.get(work.into) === work) arraysBeingFilled.delete(work.into);
}
