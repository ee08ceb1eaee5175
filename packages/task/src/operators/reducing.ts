/** The operators that combine values, by a named reducer or by a function. */
import { invalid, ShoalError } from '@shoal/base';
import { reduceToAll } from '../collectives/all-reduce.ts';
import { type Folding, foldSubtree, foldToAll, sendFold } from '../collectives/fold.ts';
import { receiveReduce, sendReduce } from '../collectives/reduce.ts';
import { reduceToShares } from '../collectives/reduce-scatter.ts';
import { evenShares } from '../collectives/ring.ts';
import type { Work } from '../groups/call.ts';
import type { Lane } from '../lanes/lane.ts';
import { allocate, allocateOwn } from '../values/allocate.ts';
import { bytesOf, fits, Misfit } from '../values/arrays.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NamedReducer, NumericArray } from '../values/element-types.ts';
import { describeShape, fromOperand, isArrayType, type Operand, toOperand } from '../values/operand.ts';
import { BORROW, type Capture, COPY_TO_KEEP, deliver, sizeOf, toPayload } from '../values/payload.ts';
import { type Binding, captureFor, intoOf, sending } from './binding.ts';
import type { AllReduce, Reduce } from './types.ts';

type RootOptions = Parameters<Reduce<unknown>['receive']>[0];

export function bindReduce(binding: Binding): Reduce<unknown> {
  const { queue, routes, codec } = binding;
  const reducer = binding.operator.reducer as NamedReducer | Folding['reducer'];
  return {
    send: (value, options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(false, 'send');
        if (typeof reducer === 'function') {
          const own = toPayload(value, codec, COPY_TO_KEEP);
          return sending(sendFold(lane, routes, { reducer, codec }, own), sizeOf(own), undefined);
        }
        const own = captureOperand(toOperand(value, reducer), captureFor(options));
        return sending(sendReduce(lane, routes, reducer, own, !options?.borrow), own.bytes.length, options);
      }),
    receive: (options) =>
      queue.call<unknown, unknown>(options, (lane) => {
        binding.requireRoot(true, 'receive');
        const hasOwn = options?.own !== undefined;
        if (!hasOwn && lane.size === 1)
          throw new ShoalError('INVALID_ARGUMENT', 'there is nothing to reduce: pass own');
        if (typeof reducer !== 'function')
          return receiveNamed(binding, lane, reducer, options) as Work<unknown, unknown>;
        const into = intoOf(options);
        const own = hasOwn ? toPayload(options.own, codec, COPY_TO_KEEP) : undefined;
        return { steps: foldSubtree(lane, routes, { reducer, codec }, own), finish: (value) => deliver(value, into) };
      }),
  };
}

function receiveNamed(
  { routes }: Binding,
  lane: Lane,
  reducer: NamedReducer,
  options: RootOptions,
): Work<Operand, unknown> {
  const into = intoOf(options);
  const value = options?.own;
  const prepared = value === undefined ? undefined : prepare(value, reducer, into, options?.borrow);
  let output = prepared?.output;
  let filled = prepared && into;
  const place = (type: number, byteLength: number): Uint8Array => {
    if (!output && into && isArrayType(type) && fits(into, type, byteLength)) filled = into;
    output ??= filled ? bytesOf(filled) : allocateOwn(byteLength);
    return output;
  };
  const finish = (result: Operand): unknown => {
    // A root that is alone gets its own operand back.
    if (output && isArrayType(result.type) && result.bytes !== output) copyBytes(output, 0, result.bytes);
    const bytes = output && isArrayType(result.type) ? output : result.bytes;
    return filled ?? deliver(fromOperand({ type: result.type, bytes }, value), into);
  };
  return { steps: receiveReduce(lane, routes, reducer, prepared?.own, place), finish };
}

export function bindAllReduce(binding: Binding): AllReduce<unknown> {
  const { queue, routes, codec } = binding;
  const reducer = binding.operator.reducer as NamedReducer | Folding['reducer'];
  if (typeof reducer === 'function') {
    return (value, options) =>
      queue.call(options, (lane) => {
        const own = toPayload(value, codec, COPY_TO_KEEP);
        return binding.receiving(foldToAll(lane, routes, { reducer, codec }, own), intoOf(options));
      });
  }
  return (value, options) =>
    queue.call(options, (lane) => {
      const into = intoOf(options);
      const { own, output } = prepare(value, reducer, into, options?.borrow);
      const finish = (result: Operand): unknown => into ?? fromOperand(result, value);
      return { steps: reduceToAll(lane, routes, reducer, own, output), finish };
    });
}

export function bindReduceScatter({ queue, routes, operator }: Binding): AllReduce<unknown> {
  const reducer = operator.reducer as NamedReducer;
  return (value, options) =>
    queue.call(options, (lane) => {
      const given = toOperand(value, reducer);
      const { type } = given;
      if (!isArrayType(type)) throw invalid('the value', 'a typed array', value);
      const into = intoOf(options);
      const [start, end] = evenShares(given.bytes, type, lane.size)(lane.rank);
      if (into && !fits(into, type, end - start)) throw new Misfit(into, describeShape(type, end - start));
      const own = captureOperand(given, captureFor(options));
      const work = options?.borrow ? allocate(own.bytes.length) : own.bytes;
      const finish = (share: Uint8Array): unknown => {
        if (!into) return fromOperand({ type, bytes: COPY_TO_KEEP(share) }, value);
        copyBytes(bytesOf(into), 0, share);
        return into;
      };
      return { steps: reduceToShares(lane, routes, reducer, own, work), finish };
    });
}

/** Settles which memory a reduction reads and which it writes, with as few copies as the options allow. */
function prepare(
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
  if (!isArrayType(type) || !fits(into, type, bytes.length)) throw new Misfit(into, describeShape(type, bytes.length));
  if (into === value) return { own: given, output: bytes };
  const output = bytesOf(into);
  const overlaps = output.buffer === bytes.buffer && Math.abs(output.byteOffset - bytes.byteOffset) < bytes.length;
  return { own: captureOperand(given, captureFor({ borrow: borrow && !overlaps })), output };
}

/** The operand of a number or a bigint is a copy already. */
function captureOperand(operand: Operand, capture: Capture): Operand {
  return isArrayType(operand.type) ? { type: operand.type, bytes: capture(operand.bytes) } : operand;
}
