/** The `into` arrays of pending calls, in all groups. Two calls that filled one would spoil each other's result. */
import { ShoalError } from '@shoal/base';
import type { NumericArray } from '../values/element-types.ts';

export const arraysBeingFilled = new Set<NumericArray>();

export function requireUnused(into: NumericArray): void {
  if (arraysBeingFilled.size > 0 && arraysBeingFilled.has(into)) {
    throw new ShoalError('INVALID_ARGUMENT', 'into is being filled by another call: await that');
  }
}
