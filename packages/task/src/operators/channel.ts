import { invalid, listNames } from '@shoal/base';
import { NOBODY, receivePayload, sendPayload } from '../collectives/transfer.ts';
import type { CallQueue } from '../groups/call-queue.ts';
import { deliver, type Payload, toValue } from '../values/payload.ts';
import { type Binding, inTurn, intoOf, sendingPayload } from './binding.ts';
import type { Channel } from './types.ts';

export function bindChannel(binding: Binding): Channel<unknown> {
  const { membership, index, codec } = binding;
  const queuesFor = (isSending: boolean): ((taskId: string) => CallQueue) => {
    const queues = new Map<string, CallQueue>();
    return (taskId) => {
      const known = queues.get(taskId);
      if (known) return known;
      const peer = membership.rankOf(taskId) ?? -1;
      const queue = membership.queueAt({ operator: index, channel: { peer, sending: isSending } });
      if (peer >= 0) queues.set(taskId, queue);
      return queue;
    };
  };
  const peerOf = (name: string, taskId: string): number => {
    const peer = membership.rankOf(taskId);
    if (peer === undefined) throw invalid(name, `the task id of a member (${listNames(membership.members)})`, taskId);
    return peer;
  };
  const sendQueue = queuesFor(true);
  const receiveQueue = queuesFor(false);
  /** By sender: a value that did not fit its receive's `into`, and waits for the next receive. */
  const unclaimed = new Map<number, unknown>();
  return {
    send: (to, value, options) =>
      sendQueue(to).call(options, (lane) => {
        const peer = peerOf('to', to);
        const payload = binding.capture(value, options);
        return sendingPayload(
          inTurn(() => sendPayload(lane, peer, payload)),
          payload,
          options,
        );
      }),
    receive: (from, options) =>
      receiveQueue(from).call(options, (lane) => {
        const peer = peerOf('from', from);
        const into = intoOf(options);
        const claim = (payload: Payload | undefined): unknown => {
          if (payload && (!into || payload.filled)) return toValue(payload, codec);
          if (payload) unclaimed.set(peer, toValue(payload, codec));
          const value = deliver(unclaimed.get(peer), into);
          unclaimed.delete(peer);
          return value;
        };
        return {
          steps: inTurn(() => (unclaimed.has(peer) ? undefined : receivePayload(lane, peer, NOBODY, into))),
          claim,
        };
      }),
  };
}
