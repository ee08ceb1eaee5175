import { invalid, listNames } from '@shoal/base';
import { Receiving } from '../collectives/direct/receiving.ts';
import { Sending } from '../collectives/direct/sending.ts';
import type { CallQueue } from '../groups/call-queue.ts';
import { type Binding, intoOf } from './binding.ts';
import { AnyReceiver } from './receive-any.ts';
import { ShortPath } from './short-path.ts';
import { noResult, receivedArray } from './short-results.ts';
import type { Channel } from './types.ts';

/** One direction of a channel, with one peer. */
interface Direction {
  readonly queue: CallQueue;
  /** Empty for a task id that is no member's. */
  readonly peers: readonly number[];
  /** A value that did not fit its receive's `into`, and waits for the next receive. */
  readonly kept: unknown[];
  readonly short: ShortPath | undefined;
}

/** Calls that name no member are refused by a queue of their own. */
const NO_MEMBER = -2;

export function bindChannel(binding: Binding): Channel<unknown> {
  const { membership, index, codec } = binding;
  const open = (known: Map<string, Direction>, taskId: string, sending: boolean): Direction => {
    const peer = membership.rankOf(taskId) ?? NO_MEMBER;
    const queue = membership.queueAt({ operator: index, channel: { peer, sending } });
    const peers = peer < 0 ? [] : [peer];
    const isPlain = peer >= 0 && codec === undefined;
    const plan = sending
      ? { targets: peers, sources: [], result: noResult }
      : { targets: [], sources: peers, result: receivedArray };
    const short = isPlain ? new ShortPath(queue, plan) : undefined;
    const direction = { queue, peers, kept: [], short };
    if (peer >= 0) known.set(taskId, direction);
    return direction;
  };
  const refuse = (name: string, taskId: string): Error =>
    invalid(name, `the task id of a member (${listNames(membership.members)})`, taskId);
  const outgoing = new Map<string, Direction>();
  const incoming = new Map<string, Direction>();
  const from = (taskId: string): Direction => incoming.get(taskId) ?? open(incoming, taskId, false);
  let any: AnyReceiver | undefined;
  const receive: Channel<unknown>['receive'] = (sender, options) => {
    const { queue, peers, kept, short } = from(sender);
    return (
      (kept.length === 0 ? short?.call(undefined, undefined, options) : undefined) ??
      queue.call(options, () => {
        if (peers.length === 0) throw refuse('from', sender);
        return new Receiving(peers[0], intoOf(options), codec, kept);
      })
    );
  };
  return {
    send(to, value, options): Promise<void> {
      const { queue, peers, short } = outgoing.get(to) ?? open(outgoing, to, true);
      return (
        short?.call(value, undefined, options) ??
        queue.call(options, () => {
          if (peers.length === 0) throw refuse('to', to);
          return new Sending(peers, [binding.pack(value, options)], options?.borrow);
        })
      );
    },
    receive: (sender, options) => (any?.isWaiting ? any.receiveInTurn(sender, options) : receive(sender, options)),
    receiveAny(options): Promise<{ from: string; value: unknown }> {
      any ??= new AnyReceiver(binding, membership.members.map(from), receive);
      return any.receiveAny(options);
    },
  };
}
