/** How a caller's value becomes the operand of a named reduction. */

import type { ReductionPlan } from '../collectives/direct/reducing.ts';
import { Sending } from '../collectives/direct/sending.ts';
import { shareOf } from '../collectives/even-shares.ts';
import { NOBODY } from '../collectives/transfer.ts';
import type { Work } from '../lanes/lane.ts';
import { allocateOwn } from '../values/allocate.ts';
import { arrayTypeOf, bytesOf, fits, Misfit } from '../values/arrays.ts';
import type { NamedReducer, NumericArray } from '../values/element-types.ts';
import { describeShape, isArrayType, type Operand, toOperand } from '../values/operand.ts';
import { BORROW, type Capture, COPY_TO_KEEP } from '../values/payload.ts';
import { type Binding, captureFor } from './binding.ts';
import type { OperandOptions } from './composite-reduction.ts';
import type { ShortPath } from './short-path.ts';
import { combinedOperands } from './short-results.ts';

/** Undefined unless the operator has a named reducer, and its values go directly. */
export function directPlan(binding: Binding): ReductionPlan | undefined {
  const { routes, operator, membership } = binding;
  const { kind, reducer } = operator;
  if (!routes.isDirect || typeof reducer !== 'string') return undefined;
  const { rank, size } = membership;
  const others = binding.others();
  const plan: ReductionPlan = {
    reducer,
    ranks: size,
    others,
    targets: kind === 'reduce' ? NOBODY : others,
    mayAddNothing: kind === 'reduce',
    scatters: kind === 'reduceScatter',
    sharesFromBytes: kind === 'allReduce' ? routes.planner.directSharesFromBytes : Number.POSITIVE_INFINITY,
  };
  if (kind !== 'scan' && kind !== 'exclusiveScan') return plan;
  const lower = others.filter((other) => other < rank);
  const higher = others.filter((other) => other > rank);
  return { ...plan, ranks: kind === 'scan' ? rank + 1 : rank, others: lower, targets: higher };
}

export function shortReduction(binding: Binding, plan: ReductionPlan): ShortPath | undefined {
  const { size } = binding.membership;
  return binding.shortPath({
    targets: plan.targets,
    sources: plan.others,
    result: combinedOperands(plan),
    cut: plan.scatters ? (array, rank) => shareOf(array, size, rank) : undefined,
    operandBytes: plan.sharesFromBytes,
  });
}

/** For a member of a direct reduction that combines nothing itself. */
export function sendOperand(
  targets: readonly number[],
  reducer: NamedReducer,
  value: unknown,
  options: OperandOptions | undefined,
): Work {
  if (arrayTypeOf(value) !== undefined) return new Sending(targets, [value as NumericArray], options?.borrow);
  const { type, bytes } = toOperand(value, reducer);
  return new Sending(targets, [{ type, parts: [bytes] }], options?.borrow);
}

export function requireFit(into: NumericArray, value: unknown, reducer: NamedReducer): void {
  const arrayType = arrayTypeOf(value);
  if (arrayType !== undefined && fits(into, arrayType, (value as NumericArray).byteLength)) return;
  const { type, bytes } = toOperand(value, reducer);
  throw new Misfit(into, describeShape(type, bytes.length));
}

/** Settles which memory a reduction reads and which it writes, with as few copies as the options allow. */
export function prepare(
  value: unknown,
  reducer: NamedReducer,
  into: NumericArray | undefined,
  borrow: boolean | undefined,
): { own: Operand; output: Uint8Array } {
  const given = toOperand(value, reducer);
  const { type, bytes } = given;
  if (!into) {
    const own = captureOperand(given, borrow ? BORROW : COPY_TO_KEEP);
    return { own, output: borrow && isArrayType(type) ? allocateOwn(bytes.length) : own.bytes };
  }
  if (into === value) return { own: given, output: bytes };
  const output = bytesOf(into);
  const overlaps = output.buffer === bytes.buffer && Math.abs(output.byteOffset - bytes.byteOffset) < bytes.length;
  return { own: captureOperand(given, captureFor({ borrow: borrow && !overlaps })), output };
}

/** The operand of a number or a bigint is a copy already. */
export function captureOperand(operand: Operand, capture: Capture): Operand {
  return isArrayType(operand.type) ? { type: operand.type, bytes: capture(operand.bytes) } : operand;
}
