import { Reducing } from '../collectives/direct/reducing.ts';
import type { Folding } from '../collectives/fold.ts';
import { foldedPrefixes, namedPrefixes, scanAlongChain, scanByDoubling } from '../collectives/scan.ts';
import { SteppedWork } from '../lanes/stepped-work.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { fromOperand, isArrayType } from '../values/operand.ts';
import { COPY_TO_KEEP, type Payload, toPayload, toValue } from '../values/payload.ts';
import { type Binding, intoOf } from './binding.ts';
import { type ReduceOperand, withComposites } from './composite-reduction.ts';
import { directPlan, prepare, requireFit, sendOperand, shortReduction } from './operands.ts';
import type { AllReduce } from './types.ts';

export function bindScan(binding: Binding): AllReduce<unknown> {
  const { queue, operator } = binding;
  const reducer = operator.reducer as NamedReducer | Folding['reducer'];
  const exclusive = operator.kind === 'exclusiveScan';
  if (typeof reducer === 'function') {
    const scan = scanByFunction({ reducer, codec: binding.codec }, exclusive);
    return (value, options) => queue.call(options, (lane) => scan(lane, value, options));
  }
  const direct = directPlan(binding);
  const short = direct && direct.ranks > 0 ? shortReduction(binding, direct) : undefined;
  const scan = withComposites(reducer, (lane, value, options) => {
    const into = intoOf(options);
    if (into) requireFit(into, value, reducer);
    if (direct?.ranks === 0) return sendOperand(direct.targets, reducer, value, options);
    if (direct) return new Reducing(direct, value, into, options?.borrow);
    const { own, output } = prepare(value, reducer, into, options?.borrow);
    const isLarge = isArrayType(own.type) && binding.routes.planner.scansAlongChain(own.bytes.length);
    const finish = (bytes: Uint8Array | undefined): unknown => {
      if (!bytes || !isArrayType(own.type)) return bytes && fromOperand({ type: own.type, bytes }, value);
      if (bytes !== output) copyBytes(output, 0, bytes);
      return into ?? fromOperand({ type: own.type, bytes: output }, value);
    };
    return new SteppedWork(lane, (lane) => ({
      steps: isLarge
        ? scanAlongChain(lane, reducer, own, output, exclusive)
        : scanByDoubling(lane, namedPrefixes(lane, reducer, own), own.bytes, exclusive),
      into,
      finish,
      mayDisagreeOn: 'receives',
    }));
  });
  return (value, options) =>
    short?.call(value, undefined, options) ?? queue.call(options, (lane) => scan(lane, value, options));
}

function scanByFunction(folding: Folding, exclusive: boolean): ReduceOperand {
  return (lane, value, options) => {
    const into = intoOf(options);
    const own = toPayload(value, folding.codec, COPY_TO_KEEP);
    const finish = (result: Payload | undefined): unknown => result && toValue(result, folding.codec, into);
    return new SteppedWork(lane, (lane) => ({
      steps: scanByDoubling(lane, foldedPrefixes(lane, folding), own, exclusive),
      into,
      finish,
    }));
  };
}
