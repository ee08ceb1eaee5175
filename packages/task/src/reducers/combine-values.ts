import { ShoalError } from '@shoal/base';
import { BIGINT_REDUCERS, type NamedReducer, NUMBER_REDUCERS } from '../values/element-types.ts';
import {
  BIGINT,
  combineEncoded,
  combinerOf,
  describeShape,
  fromOperand,
  isArrayType,
  toOperand,
} from '../values/operand.ts';
import { ColumnLayout } from './columns.ts';
import { differenceOf, isComposite, shapeOf } from './shape.ts';

/** A named reducer on two whole values, outside any collective. Typed arrays are combined into `left`. */
export function combineNamed(reducer: NamedReducer, left: unknown, right: unknown): unknown {
  if (typeof left === 'number' && typeof right === 'number') return NUMBER_REDUCERS[reducer](left, right);
  if (isComposite(left) || isComposite(right)) return combineComposites(reducer, left, right);
  const { type, bytes } = toOperand(left, reducer);
  const other = toOperand(right, reducer);
  if (type !== other.type || (isArrayType(type) && bytes.length !== other.bytes.length)) {
    const shapes = `${describeShape(type, bytes.length)} with ${describeShape(other.type, other.bytes.length)}`;
    throw new ShoalError('SHAPE_MISMATCH', `'${reducer}' cannot combine ${shapes}`);
  }
  if (type === BIGINT) return fromOperand({ type, bytes: combineEncoded(reducer, type, bytes, other.bytes) }, left);
  combinerOf(reducer, type)(bytes, bytes, other.bytes);
  return left;
}

function combineComposites(reducer: NamedReducer, left: unknown, right: unknown): unknown {
  const shape = shapeOf(left, reducer);
  const difference = differenceOf(shape, shapeOf(right, reducer));
  if (difference) throw new ShoalError('SHAPE_MISMATCH', `'${reducer}' cannot combine ${difference.join(' with ')}`);
  const layout = new ColumnLayout(shape);
  const columns = layout.flatten(left);
  const others = layout.flatten(right);
  for (const [index, array] of columns.arrays.entries()) combineNamed(reducer, array, others.arrays[index]);
  for (const [index, value] of others.bigints.entries())
    columns.bigints[index] = BIGINT_REDUCERS[reducer](columns.bigints[index], value);
  return layout.rebuild(columns);
}
