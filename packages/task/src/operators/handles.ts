import type { Membership } from '../groups/membership.ts';
import { Binding } from './binding.ts';
import { bindChannel } from './channel.ts';
import { bindAllGather, bindAllToAll, bindBarrier, bindBroadcast, bindGather, bindScatter } from './moving.ts';
import { bindAllReduce, bindReduce, bindReduceScatter } from './reducing.ts';
import { bindScan } from './scanning.ts';
import { bindSharedBroadcast } from './sharing.ts';
import type { Handles, OperatorKind, Operators, RootedCallOptions } from './types.ts';

const BINDERS: Record<OperatorKind, (binding: Binding) => unknown> = {
  broadcast: withRootPerCall(bindBroadcast),
  sharedBroadcast: withRootPerCall(bindSharedBroadcast),
  reduce: withRootPerCall(bindReduce),
  scatter: withRootPerCall(bindScatter),
  gather: withRootPerCall(bindGather),
  allReduce: bindAllReduce,
  reduceScatter: bindReduceScatter,
  scan: bindScan,
  exclusiveScan: bindScan,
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

interface RootedHandle {
  send(value: unknown, options?: RootedCallOptions): Promise<unknown>;
  receive(options?: RootedCallOptions): Promise<unknown>;
}

/** Binds an operator anew for each root that a call names. All the bindings share one queue. */
function withRootPerCall(bind: (binding: Binding) => RootedHandle): (binding: Binding) => RootedHandle {
  return (binding) => {
    const { membership, index, operator } = binding;
    const usual = bind(binding);
    const byRoot: RootedHandle[] = [];
    const handleFor = (root: string): RootedHandle => {
      // The queue refuses a root that is no member.
      const rank = membership.rankOf(root) ?? binding.routes.root;
      byRoot[rank] ??= bind(new Binding(membership, index, operator, rank));
      return byRoot[rank];
    };
    return {
      send: (value, options) => (options?.root === undefined ? usual : handleFor(options.root)).send(value, options),
      receive: (options) => (options?.root === undefined ? usual : handleFor(options.root)).receive(options),
    };
  };
}
