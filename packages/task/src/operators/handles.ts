import type { Membership } from '../groups/membership.ts';
import { Binding } from './binding.ts';
import { bindChannel } from './channel.ts';
import { bindAllGather, bindAllToAll, bindBarrier, bindBroadcast, bindGather, bindScatter } from './moving.ts';
import { bindAllReduce, bindReduce, bindReduceScatter } from './reducing.ts';
import { bindSharedBroadcast } from './sharing.ts';
import type { Handles, OperatorKind, Operators } from './types.ts';

const BINDERS: Record<OperatorKind, (binding: Binding) => unknown> = {
  broadcast: bindBroadcast,
  sharedBroadcast: bindSharedBroadcast,
  reduce: bindReduce,
  scatter: bindScatter,
  gather: bindGather,
  allReduce: bindAllReduce,
  reduceScatter: bindReduceScatter,
  allGather: bindAllGather,
  allToAll: bindAllToAll,
  channel: bindChannel,
  barrier: bindBarrier,
};

/** A group's `ops`. */
export function createHandles(membership: Membership, operators: Operators): Handles<Operators> {
  const handles = membership.spec.operators.map(({ name, kind }, index) => [
    name,
    BINDERS[kind](new Binding(membership, index, operators[name])),
  ]);
  return Object.fromEntries(handles);
}
