import { ShoalError } from '@shoal/base';
import type { NamedReducer } from '../values/element-types.ts';
import {
  BIGINT,
  combineBigints,
  combinerOf,
  describeShape,
  fromOperand,
  isArrayType,
  toOperand,
} from '../values/operand.ts';

const NUMBER_REDUCERS: Record<NamedReducer, (left: number, right: number) => number> = {
  sum: (left, right) => left + right,
  product: (left, right) => left * right,
  min: Math.min,
  max: Math.max,
};

/** A named reducer on two whole values, outside any collective. Arrays are combined into `left`. */
export function combineNamed(reducer: NamedReducer, left: unknown, right: unknown): unknown {
  if (typeof left === 'number' && typeof right === 'number') return NUMBER_REDUCERS[reducer](left, right);
  const { type, bytes } = toOperand(left, reducer);
  const other = toOperand(right, reducer);
  if (type !== other.type || (isArrayType(type) && bytes.length !== other.bytes.length)) {
    const shapes = `${describeShape(type, bytes.length)} with ${describeShape(other.type, other.bytes.length)}`;
    throw new ShoalError('SHAPE_MISMATCH', `'${reducer}' cannot combine ${shapes}`);
  }
  if (type === BIGINT) return fromOperand({ type, bytes: combineBigints(reducer, bytes, other.bytes) }, left);
  combinerOf(reducer, type)(bytes, bytes, other.bytes);
  return left;
}
