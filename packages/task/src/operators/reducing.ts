/** The operators that combine values, by a named reducer or by a function. */
import { invalid, ShoalError } from '@shoal/base';
import { reduceToAll, shareOfBytes } from '../collectives/all-reduce.ts';
import { Reducing } from '../collectives/direct/reducing.ts';
import { evenShare } from '../collectives/even-shares.ts';
import { type Folding, foldSubtree, foldToAll, sendFold } from '../collectives/fold.ts';
import { receiveReduce, sendReduce } from '../collectives/reduce.ts';
import { NOBODY } from '../collectives/transfer.ts';
import { type StepPlan, SteppedWork } from '../lanes/stepped-work.ts';
import type { StepLane } from '../lanes/steps.ts';
import { allocate, allocateOwn } from '../values/allocate.ts';
import { arrayTypeOf, bytesOf, fits, Misfit, PLAIN_ARRAY } from '../values/arrays.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NamedReducer, NumericArray } from '../values/element-types.ts';
import { describeShape, fromOperand, isArrayType, type Operand, toOperand } from '../values/operand.ts';
import { COPY_TO_KEEP, deliver, sizeOf, toPayload } from '../values/payload.ts';
import { type Binding, captureFor, intoOf, sending } from './binding.ts';
import { type OperandOptions, type ReduceOperand, withComposites } from './composite-reduction.ts';
import { captureOperand, directPlan, prepare, requireFit, sendOperand, shortReduction } from './operands.ts';
import { noResult } from './short-results.ts';
import type { AllReduce, Reduce } from './types.ts';

export function bindReduce(binding: Binding): Reduce<unknown> {
  const { queue, routes, codec } = binding;
  const reducer = binding.operator.reducer as NamedReducer | Folding['reducer'];
  const direct = directPlan(binding);
  const toRoot = [routes.root];
  const sends =
    direct && !binding.isRoot
      ? binding.shortPath({ targets: toRoot, sources: NOBODY, result: noResult, operandBytes: direct.sharesFromBytes })
      : undefined;
  const receives = direct && binding.isRoot ? shortReduction(binding, direct) : undefined;
  let send: ReduceOperand;
  let receive: ReduceOperand;
  if (typeof reducer === 'function') {
    send = (lane, value) => {
      const own = toPayload(value, codec, COPY_TO_KEEP);
      return new SteppedWork(lane, (lane) =>
        sending(sendFold(lane, routes, { reducer, codec }, own), sizeOf(own), undefined),
      );
    };
    receive = (lane, value, options) => {
      const into = intoOf(options);
      const own = value === undefined ? undefined : toPayload(value, codec, COPY_TO_KEEP);
      const finish = (folded: unknown): unknown => deliver(folded, into);
      return new SteppedWork(lane, (lane) => ({
        steps: foldSubtree(lane, routes, { reducer, codec }, own),
        into,
        finish,
      }));
    };
  } else {
    send = withComposites(reducer, (lane, value, options) => {
      if (direct) return sendOperand(toRoot, reducer, value, options);
      const own = captureOperand(toOperand(value, reducer), captureFor(options));
      return new SteppedWork(lane, (lane) => ({
        ...sending(sendReduce(lane, routes, reducer, own, !options?.borrow), own.bytes.length, options),
        mayDisagreeOn: 'segments',
      }));
    });
    receive = withComposites(reducer, (lane, value, options) => {
      const into = intoOf(options);
      if (into && value !== undefined) requireFit(into, value, reducer);
      if (direct) return new Reducing(direct, value, into, options?.borrow);
      return new SteppedWork(lane, (lane) => receiveNamed(binding, lane, reducer, value, options));
    });
  }
  return {
    send: (value, options) =>
      sends?.call(value, undefined, options) ??
      (queue.call(options, (lane) => {
        binding.requireRoot(false, 'send');
        return send(lane, value, options);
      }) as Promise<void>),
    receive: (options) =>
      receives?.call(options?.own, undefined, options) ??
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'receive');
        if (options?.own === undefined && lane.size === 1)
          throw new ShoalError('INVALID_ARGUMENT', 'there is nothing to reduce: pass own');
        return receive(lane, options?.own, options);
      }),
  };
}

function receiveNamed(
  { routes }: Binding,
  lane: StepLane,
  reducer: NamedReducer,
  value: unknown,
  options: OperandOptions | undefined,
): StepPlan<Operand, unknown> {
  const into = intoOf(options);
  const prepared = value === undefined ? undefined : prepare(value, reducer, into, options?.borrow);
  let output = prepared?.output;
  let filled = prepared && into;
  const place = (type: number, byteLength: number): Uint8Array => {
    if (!output && into && isArrayType(type) && fits(into, type, byteLength)) filled = into;
    output ??= filled ? bytesOf(filled) : allocateOwn(byteLength);
    return output;
  };
  const finish = (result: Operand): unknown => filled ?? deliver(fromOperand(result, value), into);
  return { steps: receiveReduce(lane, routes, reducer, prepared?.own, place), into, finish, mayDisagreeOn: 'segments' };
}

export function bindAllReduce(binding: Binding): AllReduce<unknown> {
  const { queue, routes, codec } = binding;
  const reducer = binding.operator.reducer as NamedReducer | Folding['reducer'];
  if (typeof reducer === 'function') {
    return (value, options) =>
      queue.call(options, (lane) => {
        const own = toPayload(value, codec, COPY_TO_KEEP);
        return new SteppedWork(lane, (lane) =>
          binding.receiving(foldToAll(lane, routes, { reducer, codec }, own), intoOf(options)),
        );
      });
  }
  const direct = directPlan(binding);
  const short = direct && shortReduction(binding, direct);
  const reduce = withComposites(reducer, (lane, value, options) => {
    const into = intoOf(options);
    if (into) requireFit(into, value, reducer);
    if (direct) return new Reducing(direct, value, into, options?.borrow);
    const { own, output } = prepare(value, reducer, into, options?.borrow);
    const finish = (result: Operand): unknown => into ?? fromOperand(result, value);
    return new SteppedWork(lane, (lane) => ({ steps: reduceToAll(lane, routes, reducer, own, output), into, finish }));
  });
  return (value, options) =>
    short?.call(value, undefined, options) ?? queue.call(options, (lane) => reduce(lane, value, options));
}

export function bindReduceScatter(binding: Binding): AllReduce<unknown> {
  const { queue, routes } = binding;
  const reducer = binding.operator.reducer as NamedReducer;
  const direct = directPlan(binding);
  const short = direct && shortReduction(binding, direct);
  return (value, options) =>
    short?.call(value, undefined, options) ??
    queue.call(options, (lane) => {
      const type = arrayTypeOf(value);
      if (type === undefined) throw invalid('the value', PLAIN_ARRAY, value);
      const into = intoOf(options);
      if (into) {
        const { length, BYTES_PER_ELEMENT } = value as NumericArray;
        const share = evenShare(length, lane.size, lane.rank, BYTES_PER_ELEMENT);
        if (!fits(into, type, share[1] - share[0])) throw new Misfit(into, describeShape(type, share[1] - share[0]));
      }
      if (direct) return new Reducing(direct, value, into, options?.borrow);
      const own = captureOperand(toOperand(value, reducer), captureFor(options));
      const work = options?.borrow ? allocate(own.bytes.length) : own.bytes;
      const finish = (): unknown => {
        const share = shareOfBytes(work, type, lane.size, lane.rank);
        if (!into) return fromOperand({ type, bytes: COPY_TO_KEEP(share) }, value);
        copyBytes(bytesOf(into), 0, share);
        return into;
      };
      return new SteppedWork(lane, (lane) => ({
        steps: reduceToAll(lane, routes, reducer, own, work, 'reduceScatter'),
        into,
        finish,
      }));
    });
}
