/** The operators that move values without looking into them. */
import { invalid } from '@shoal/base';
import { gatherToAll } from '../collectives/all-gather.ts';
import { exchangeWithAll } from '../collectives/all-to-all.ts';
import { meet } from '../collectives/barrier.ts';
import { receiveBroadcast, sendBroadcast } from '../collectives/broadcast.ts';
import { receiveGather, sendGather } from '../collectives/gather.ts';
import { receiveScatter, sendScatter } from '../collectives/scatter.ts';
import type { NumericArray } from '../values/element-types.ts';
import { COPY_TO_KEEP, type Payload, sizeOf, toPayload, toValue } from '../values/payload.ts';
import { type Binding, inTurn, intoOf, sending, sendingPayload } from './binding.ts';
import { cutShares } from './shares.ts';
import type { AllGather, AllToAll, Barrier, Broadcast, Gather, Scatter } from './types.ts';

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
        const into = intoOf(options);
        const finish = (payloads: Payload[]): Map<string, unknown> => {
          if (own) payloads[lane.rank] = own;
          const senders = membership.members.filter((_, rank) => payloads[rank]);
          const values = binding.collect(payloads.filter(Boolean), into);
          return new Map(senders.map((sender, index) => [sender, values[index]]));
        };
        return { steps: receiveGather(lane, routes.wideTree), finish };
      }),
  };
}

export function bindAllGather(binding: Binding): AllGather<unknown> {
  const { queue, routes, codec } = binding;
  // The result holds a copy of the caller's value, so there is no copy for `borrow` to save.
  return (value, options) =>
    queue.call(options, (lane) =>
      binding.collecting(gatherToAll(lane, routes, toPayload(value, codec, COPY_TO_KEEP)), intoOf(options)),
    );
}

export function bindAllToAll(binding: Binding): AllToAll<unknown> {
  const { queue, codec } = binding;
  return (values, options) =>
    queue.call(options, (lane) => {
      if (!Array.isArray(values) || values.length !== lane.size) {
        throw invalid('the values', `an array of ${lane.size}, one per rank`, values);
      }
      const payloads = Array.from(values, (value, rank) =>
        rank === lane.rank ? toPayload(value, codec, COPY_TO_KEEP) : binding.capture(value, options),
      );
      return binding.collecting(
        exchangeWithAll(lane, (rank) => payloads[rank]),
        intoOf(options),
      );
    });
}

export function bindBarrier({ queue, routes }: Binding): Barrier {
  return (options) => queue.call(options, (lane) => ({ steps: meet(lane, routes.tree) }));
}
