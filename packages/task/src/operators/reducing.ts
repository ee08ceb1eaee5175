/** The operators that combine values, by a named reducer or by a function. */
import { invalid, ShoalError } from '@shoal/base';
import { reduceToAll } from '../collectives/all-reduce.ts';
import { Reducing, type ReductionPlan } from '../collectives/direct/reducing.ts';
import { Sending } from '../collectives/direct/sending.ts';
import { type Folding, foldSubtree, foldToAll, sendFold } from '../collectives/fold.ts';
import { receiveReduce, sendReduce } from '../collectives/reduce.ts';
import { reduceToShares } from '../collectives/reduce-scatter.ts';
import { evenShare } from '../collectives/ring.ts';
import { NOBODY } from '../collectives/transfer.ts';
import { type StepPlan, SteppedWork } from '../lanes/stepped-work.ts';
import type { StepLane } from '../lanes/steps.ts';
import { allocate, allocateOwn } from '../values/allocate.ts';
import { arrayTypeOf, bytesOf, fits, Misfit } from '../values/arrays.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NamedReducer, NumericArray } from '../values/element-types.ts';
import { describeShape, fromOperand, isArrayType, type Operand, toOperand } from '../values/operand.ts';
import { BORROW, type Capture, COPY_TO_KEEP, deliver, sizeOf, toPayload } from '../values/payload.ts';
import { type Binding, captureFor, intoOf, sending } from './binding.ts';
import { SHARE } from './short-path.ts';
import type { AllReduce, Reduce } from './types.ts';

type RootOptions = Parameters<Reduce<unknown>['receive']>[0];

export function bindReduce(binding: Binding): Reduce<unknown> {
  const { queue, routes, codec } = binding;
  const reducer = binding.operator.reducer as NamedReducer | Folding['reducer'];
  const direct = directPlan(binding, 'reduce');
  const toRoot = [routes.root];
  const sends = direct && !binding.isRoot ? binding.shortPath(toRoot, NOBODY) : undefined;
  const receives = direct && binding.isRoot ? binding.shortPath(NOBODY, direct.others) : undefined;
  return {
    send: (value, options) =>
      sends?.send(value, options) ??
      queue.call(options, (lane) => {
        binding.requireRoot(false, 'send');
        if (typeof reducer === 'function') {
          const own = toPayload(value, codec, COPY_TO_KEEP);
          return new SteppedWork(lane, (lane) =>
            sending(sendFold(lane, routes, { reducer, codec }, own), sizeOf(own), undefined),
          );
        }
        if (direct && arrayTypeOf(value) !== undefined)
          return new Sending(toRoot, [value as NumericArray], options?.borrow);
        const { type, bytes } = captureOperand(toOperand(value, reducer), captureFor(options));
        if (direct) return new Sending(toRoot, [{ type, parts: [bytes] }], options?.borrow);
        return new SteppedWork(lane, (lane) =>
          sending(sendReduce(lane, routes, reducer, { type, bytes }, !options?.borrow), bytes.length, options),
        );
      }),
    receive: (options) =>
      receives?.reduce(reducer as NamedReducer, options?.own, options, Number.POSITIVE_INFINITY) ??
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'receive');
        const value = options?.own;
        if (value === undefined && lane.size === 1)
          throw new ShoalError('INVALID_ARGUMENT', 'there is nothing to reduce: pass own');
        const into = intoOf(options);
        if (typeof reducer === 'function') {
          const own = value === undefined ? undefined : toPayload(value, codec, COPY_TO_KEEP);
          const finish = (folded: unknown): unknown => deliver(folded, into);
          return new SteppedWork(lane, (lane) => ({
            steps: foldSubtree(lane, routes, { reducer, codec }, own),
            into,
            finish,
          }));
        }
        if (into && value !== undefined) requireFit(into, value, reducer);
        if (direct) return new Reducing(direct, value, into, options?.borrow);
        return new SteppedWork(lane, (lane) => receiveNamed(binding, lane, reducer, options));
      }),
  };
}

function receiveNamed(
  { routes }: Binding,
  lane: StepLane,
  reducer: NamedReducer,
  options: RootOptions,
): StepPlan<Operand, unknown> {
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
  const finish = (result: Operand): unknown => filled ?? deliver(fromOperand(result, value), into);
  return { steps: receiveReduce(lane, routes, reducer, prepared?.own, place), into, finish };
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
  const direct = directPlan(binding, 'allReduce');
  const short = direct && binding.shortPath(direct.targets, direct.others);
  return (value, options) =>
    short?.reduce(reducer, value, options, (direct as ReductionPlan).sharesFromBytes) ??
    queue.call(options, (lane) => {
      const into = intoOf(options);
      if (into) requireFit(into, value, reducer);
      if (direct) return new Reducing(direct, value, into, options?.borrow);
      const { own, output } = prepare(value, reducer, into, options?.borrow);
      const finish = (result: Operand): unknown => into ?? fromOperand(result, value);
      return new SteppedWork(lane, (lane) => ({
        steps: reduceToAll(lane, routes, reducer, own, output),
        into,
        finish,
      }));
    });
}

export function bindReduceScatter(binding: Binding): AllReduce<unknown> {
  const { queue, routes } = binding;
  const reducer = binding.operator.reducer as NamedReducer;
  const direct = directPlan(binding, 'reduceScatter');
  const short = direct && binding.shortPath(direct.targets, direct.others, SHARE);
  return (value, options) =>
    short?.reduce(reducer, value, options, Number.POSITIVE_INFINITY) ??
    queue.call(options, (lane) => {
      const type = arrayTypeOf(value);
      if (type === undefined) throw invalid('the value', 'a typed array', value);
      const into = intoOf(options);
      if (into) {
        const { length, BYTES_PER_ELEMENT } = value as NumericArray;
        const share = evenShare(length, lane.size, lane.rank, BYTES_PER_ELEMENT);
        if (!fits(into, type, share[1] - share[0])) throw new Misfit(into, describeShape(type, share[1] - share[0]));
      }
      if (direct) return new Reducing(direct, value, into, options?.borrow);
      const own = captureOperand(toOperand(value, reducer), captureFor(options));
      const work = options?.borrow ? allocate(own.bytes.length) : own.bytes;
      const finish = (share: Uint8Array): unknown => {
        if (!into) return fromOperand({ type, bytes: COPY_TO_KEEP(share) }, value);
        copyBytes(bytesOf(into), 0, share);
        return into;
      };
      return new SteppedWork(lane, (lane) => ({
        steps: reduceToShares(lane, routes, reducer, own, work),
        into,
        finish,
      }));
    });
}

function directPlan(binding: Binding, kind: 'reduce' | 'allReduce' | 'reduceScatter'): ReductionPlan | undefined {
  const { routes, operator, membership } = binding;
  const { reducer } = operator;
  if (!routes.isDirect || typeof reducer !== 'string') return undefined;
  const others = binding.others();
  // Whole operands cost each member as much as all the others send, and shares cost a second step.
  const sharesFromBytes =
    kind === 'allReduce' ? routes.pipelineBytes / (membership.size * others.length) : Number.POSITIVE_INFINITY;
  return {
    reducer,
    others,
    targets: kind === 'reduce' ? NOBODY : others,
    scatters: kind === 'reduceScatter',
    sharesFromBytes,
  };
}

function requireFit(into: NumericArray, value: unknown, reducer: NamedReducer): void {
  const arrayType = arrayTypeOf(value);
  if (arrayType !== undefined && fits(into, arrayType, (value as NumericArray).byteLength)) return;
  const { type, bytes } = toOperand(value, reducer);
  throw new Misfit(into, describeShape(type, bytes.length));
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
  if (into === value) return { own: given, output: bytes };
  const output = bytesOf(into);
  const overlaps = output.buffer === bytes.buffer && Math.abs(output.byteOffset - bytes.byteOffset) < bytes.length;
  return { own: captureOperand(given, captureFor({ borrow: borrow && !overlaps })), output };
}

/** The operand of a number or a bigint is a copy already. */
function captureOperand(operand: Operand, capture: Capture): Operand {
  return isArrayType(operand.type) ? { type: operand.type, bytes: capture(operand.bytes) } : operand;
}
