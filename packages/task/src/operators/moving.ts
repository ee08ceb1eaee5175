/** The operators that move values without looking into them. */
import { invalid, listNames } from '../arguments.ts';
import { gatherToAll } from '../collectives/all-gather.ts';
import { exchangeWithAll } from '../collectives/all-to-all.ts';
import { meet } from '../collectives/barrier.ts';
import { receiveBroadcast, sendBroadcast } from '../collectives/broadcast.ts';
import { receiveGather, sendGather } from '../collectives/gather.ts';
import { receiveScatter, sendScatter } from '../collectives/scatter.ts';
import { NOBODY, receivePayload, sendPayload } from '../collectives/transfer.ts';
import type { CallQueue } from '../groups/call-queue.ts';
import type { NumericArray } from '../values/element-types.ts';
import { COPY_TO_KEEP, type Payload, sizeOf, toPayload, toValue } from '../values/payload.ts';
import { type Binding, inTurn, intoOf, sending, sendingPayload } from './binding.ts';
import { cutShares } from './shares.ts';
import type { AllGather, AllToAll, Barrier, Broadcast, Channel, Gather, Scatter } from './types.ts';

export function bindBroadcast(binding: Binding): Broadcast<unknown> {
  const { queue, routes } = binding;
  return {
    send: (value, options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'send');
        const payload = binding.capture(value, options);
        return sendingPayload(
          inTurn(() => sendBroadcast(lane, routes, payload)),
          payload,
          options,
        );
      }),
    receive: (options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(false, 'receive');
        const into = intoOf(options);
        return binding.receiving(receiveBroadcast(lane, routes, into), into);
      }),
  };
}

export function bindScatter(binding: Binding): Scatter<readonly unknown[] | NumericArray> {
  const { queue, routes, membership, codec } = binding;
  type Items = readonly unknown[] | NumericArray;
  return {
    send: (items, options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'send');
        const payloads = cutShares(items, membership, options).map((share, rank) =>
          rank === lane.rank ? toPayload(share, codec, COPY_TO_KEEP) : binding.capture(share, options),
        );
        const bytes = Math.max(...payloads.map(sizeOf));
        return {
          ...sending(
            inTurn(() => sendScatter(lane, routes.wideTree, payloads)),
            bytes,
            options,
          ),
          finish: () => toValue(payloads[lane.rank], codec) as Items,
        };
      }),
    receive: (options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(false, 'receive');
        const into = intoOf(options);
        return binding.receiving(receiveScatter(lane, routes.wideTree, into), into);
      }) as Promise<Items>,
  };
}

export function bindGather(binding: Binding): Gather<unknown> {
  const { queue, routes, membership, codec } = binding;
  return {
    send: (value, options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(false, 'send');
        const payload = binding.capture(value, options);
        return sendingPayload(sendGather(lane, routes.wideTree, payload), payload, options);
      }),
    receive: (options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'receive');
        const own = options && 'own' in options ? toPayload(options.own, codec, COPY_TO_KEEP) : undefined;
        const finish = (payloads: Payload[]): Map<string, unknown> => {
          if (own) payloads[lane.rank] = own;
          return new Map(payloads.flatMap((payload, rank) => [[membership.members[rank], toValue(payload, codec)]]));
        };
        return { steps: receiveGather(lane, routes.wideTree), finish };
      }),
  };
}

export function bindAllGather({ queue, routes, codec }: Binding): AllGather<unknown> {
  const finish = (payloads: Payload[]): unknown[] => payloads.map((payload) => toValue(payload, codec));
  // The result holds a copy of the caller's value, so there is no copy for `borrow` to save.
  return (value, options) =>
    queue.call(options, (lane) => ({
      steps: gatherToAll(lane, routes, toPayload(value, codec, COPY_TO_KEEP)),
      finish,
    }));
}

export function bindAllToAll(binding: Binding): AllToAll<unknown> {
  const { queue, codec } = binding;
  const finish = (payloads: Payload[]): unknown[] => payloads.map((payload) => toValue(payload, codec));
  return (values, options) =>
    queue.call(options, (lane) => {
      if (!Array.isArray(values) || values.length !== lane.size) {
        throw invalid('the values', `an array of ${lane.size}, one per rank`, values);
      }
      const payloads = Array.from(values, (value, rank) =>
        rank === lane.rank ? toPayload(value, codec, COPY_TO_KEEP) : binding.capture(value, options),
      );
      return { steps: exchangeWithAll(lane, (rank) => payloads[rank]), finish };
    });
}

export function bindBarrier({ queue, routes }: Binding): Barrier {
  return (options) => queue.call(options, (lane) => ({ steps: meet(lane, routes.tree) }));
}

export function bindChannel(binding: Binding): Channel<unknown> {
  const { membership, index } = binding;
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
        return binding.receiving(
          inTurn(() => receivePayload(lane, peer, NOBODY, into)),
          into,
        );
      }),
  };
}
