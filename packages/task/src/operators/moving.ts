/** The operators that move values without looking into them. Each goes directly where it can, and by steps otherwise. */
import { invalid } from '@shoal/base';
import { gatherToAll } from '../collectives/all-gather.ts';
import { exchangeAll } from '../collectives/all-to-all.ts';
import { meet } from '../collectives/barrier.ts';
import { receiveBroadcast, sendBroadcast } from '../collectives/broadcast.ts';
import { Collecting, type Collection } from '../collectives/direct/collecting.ts';
import { Receiving } from '../collectives/direct/receiving.ts';
import { type Sendable, Sending } from '../collectives/direct/sending.ts';
import { shareOf } from '../collectives/even-shares.ts';
import { receiveGather, sendGather } from '../collectives/gather.ts';
import { receiveScatter, sendScatter } from '../collectives/scatter.ts';
import { NOBODY } from '../collectives/transfer.ts';
import { SteppedWork } from '../lanes/stepped-work.ts';
import { NO_BYTES } from '../transport/frame.ts';
import { copyArray } from '../values/arrays.ts';
import { COPY_TO_KEEP, collect, type Payload, recycle, sizeOf, toPayload, toValue } from '../values/payload.ts';
import { type Binding, inTurn, intoOf, sending, sendingPayload } from './binding.ts';
import { cutShares, type Items } from './shares.ts';
import type { ShareFor, ShortPath } from './short-path.ts';
import { collectedArrays, DECLINED, emptyShare, noResult, receivedArray, type ShortResult } from './short-results.ts';
import type { AllGather, AllToAll, Barrier, Broadcast, Gather, Scatter } from './types.ts';

export function bindBroadcast(binding: Binding): Broadcast<unknown> {
  const { queue, routes, codec } = binding;
  const others = routes.isDirect ? binding.others() : undefined;
  const { sends, receives } = shortPathsFromRoot(binding, others);
  return {
    send: (value, options) =>
      sends?.call(value, undefined, options) ??
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'send');
        if (others) return new Sending(others, [binding.pack(value, options)], options?.borrow);
        const payload = binding.capture(value, options);
        return new SteppedWork(lane, (lane) =>
          sendingPayload(
            inTurn(() => sendBroadcast(lane, routes, payload)),
            payload,
            options,
          ),
        );
      }),
    receive: (options) =>
      receives?.call(undefined, undefined, options) ??
      queue.call(options, (lane) => {
        binding.requireRoot(false, 'receive');
        const into = intoOf(options);
        if (others) return new Receiving(routes.root, into, codec);
        return new SteppedWork(lane, (lane) => binding.receiving(receiveBroadcast(lane, routes, into), into));
      }),
  };
}

export function bindScatter(binding: Binding): Scatter<Items> {
  const { queue, routes, membership, codec } = binding;
  const others = routes.isDirect ? binding.others() : undefined;
  const shareAmongOthers: ShareFor = (array, to) => shareOf(array, membership.size - 1, to < routes.root ? to : to - 1);
  const { sends, receives } = shortPathsFromRoot(binding, others, shareAmongOthers);
  return {
    send: (items, options) =>
      sends?.call(items, undefined, options) ??
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'send');
        const shares = cutShares(items, membership, options);
        const own = binding.packOwn(shares[lane.rank]);
        const ownShare = ArrayBuffer.isView(own) ? copyArray(own) : (toValue(own, codec) as Items);
        if (others) {
          const values = shares.map((share, rank) => (rank === lane.rank ? NO_BYTES : binding.pack(share, options)));
          return new Sending(others, values, options?.borrow, ownShare);
        }
        const payloads = shares.map((share, rank) =>
          rank === lane.rank ? { type: 0, parts: [] } : binding.capture(share, options),
        );
        const bytes = Math.max(...payloads.map(sizeOf));
        return new SteppedWork(lane, (lane) => ({
          ...sending(
            inTurn(() => sendScatter(lane, routes.wideTree, payloads)),
            bytes,
            options,
          ),
          finish: () => ownShare,
        }));
      }),
    receive: (options) =>
      receives?.call(undefined, undefined, options) ??
      (queue.call(options, (lane) => {
        binding.requireRoot(false, 'receive');
        const into = intoOf(options);
        if (others) return new Receiving(routes.root, into, codec);
        return new SteppedWork(lane, (lane) => binding.receiving(receiveScatter(lane, routes.wideTree, into), into));
      }) as Promise<Items>),
  };
}

export function bindGather(binding: Binding): Gather<unknown> {
  const { queue, routes, membership, codec } = binding;
  const { members, rank: ownRank } = membership;
  const toRoot = [routes.root];
  const present = (values: unknown[], hasOwn: boolean): Map<string, unknown> => {
    const byTaskId = new Map<string, unknown>();
    for (let rank = 0; rank < members.length; rank++) {
      if (hasOwn || rank !== ownRank) byTaskId.set(members[rank], values[byTaskId.size]);
    }
    return byTaskId;
  };
  const direct: Collection | false = routes.isDirect && { targets: NOBODY, sources: binding.others(), codec, present };
  const sends = binding.isRoot ? undefined : binding.shortPath({ targets: toRoot, sources: NOBODY, result: noResult });
  const result: ShortResult = (call) => {
    const values = collectedArrays(call);
    return values === DECLINED ? values : present(values as unknown[], call.own !== undefined);
  };
  const receives = binding.isRoot && direct ? binding.shortPath({ ...direct, result }) : undefined;
  const collects = (options: Parameters<Gather<unknown>['receive']>[0]): Promise<never> | undefined => {
    const own = options?.own;
    // An own value of undefined is a value like any other, and so no typed array.
    const passesUndefined = own === undefined && options instanceof Object && 'own' in options;
    return passesUndefined ? undefined : receives?.call(undefined, own, options);
  };
  return {
    send: (value, options) =>
      sends?.call(value, undefined, options) ??
      queue.call(options, (lane) => {
        binding.requireRoot(false, 'send');
        if (direct) return new Sending(toRoot, [binding.pack(value, options)], options?.borrow);
        const payload = binding.capture(value, options);
        return new SteppedWork(lane, (lane) =>
          sendingPayload(sendGather(lane, routes.wideTree, payload), payload, options),
        );
      }),
    receive: (options) =>
      collects(options) ??
      (queue.call(options, (lane) => {
        binding.requireRoot(true, 'receive');
        const hasOwn = 'own' in (options ?? {});
        const into = intoOf(options);
        if (direct) return new Collecting(direct, [], hasOwn ? binding.packOwn(options?.own) : undefined, into, false);
        const own = hasOwn ? toPayload(options?.own, codec, COPY_TO_KEEP) : undefined;
        const finish = (payloads: Payload[]): unknown => {
          if (own) payloads[ownRank] = own;
          return present(collect(unpackAll(payloads.filter(Boolean), binding), into), hasOwn);
        };
        return new SteppedWork(lane, (lane) => ({ steps: receiveGather(lane, routes.wideTree), into, finish }));
      }) as Promise<Map<string, unknown>>),
  };
}

export function bindAllGather(binding: Binding): AllGather<unknown> {
  const { queue, routes, codec } = binding;
  const direct = routes.isDirect && amongAll(binding);
  const short = direct ? binding.shortPath({ ...direct, result: collectedArrays }) : undefined;
  return (value, options) =>
    (value === undefined ? undefined : short?.call(value, value, options)) ??
    (queue.call(options, (lane) => {
      const into = intoOf(options);
      if (direct) {
        const own = binding.packOwn(value);
        return new Collecting(direct, [own], own, into, options?.borrow);
      }
      // The result holds a copy of the caller's value, so there is no copy for `borrow` to save.
      const own = toPayload(value, codec, COPY_TO_KEEP);
      const finish = (payloads: Payload[]): unknown[] => collect(unpackAll(payloads, binding), into);
      return new SteppedWork(lane, (lane) => ({ steps: gatherToAll(lane, routes, own), into, finish }));
    }) as Promise<unknown[]>);
}

export function bindAllToAll(binding: Binding): AllToAll<unknown> {
  const { queue, routes, codec } = binding;
  const { rank, size } = binding.membership;
  const collection = routes.isDirect ? amongAll(binding) : undefined;
  const short =
    collection &&
    binding.shortPath({
      ...collection,
      result: collectedArrays,
      cut: (values: unknown[], to) => values[to],
      isList: true,
    });
  const isOnePerRank = (values: unknown): boolean => Array.isArray(values) && values.length === size;
  return (values, options) =>
    (isOnePerRank(values) && values[rank] !== undefined ? short?.call(values, values[rank], options) : undefined) ??
    (queue.call(options, (lane) => {
      if (!isOnePerRank(values)) {
        throw invalid('the values', `an array of ${size}, one per rank`, values);
      }
      if (!collection) {
        const into = intoOf(options);
        const outgoing = Array.from(values, (value, to) =>
          to === rank ? toPayload(value, codec, COPY_TO_KEEP) : binding.capture(value, options),
        );
        return new SteppedWork(lane, (lane) => ({
          steps: exchangeAll(lane, routes, outgoing),
          into,
          finish: (payloads: Payload[]) => collect(unpackAll(payloads, binding), into),
          flushed: () => outgoing.toSpliced(rank, 1).forEach(recycle),
        }));
      }
      const packed: Sendable[] = [];
      for (let to = 0; to < size; to++) packed.push(to === rank ? NO_BYTES : binding.pack(values[to], options));
      return new Collecting(collection, packed, binding.packOwn(values[rank]), intoOf(options), options?.borrow);
    }) as Promise<unknown[]>);
}

export function bindBarrier(binding: Binding): Barrier {
  const { queue, routes } = binding;
  const direct = routes.isDirect && { ...amongAll(binding), present: (): void => {} };
  const short = direct ? binding.shortPath({ ...direct, result: noResult }) : undefined;
  return (options) =>
    short?.call(NO_BYTES, undefined, options) ??
    (queue.call(options, (lane) => {
      if (direct) return new Collecting(direct, [NO_BYTES], undefined, undefined, true);
      return new SteppedWork(lane, (lane) => ({ steps: meet(lane, routes.meetingForest), finish: (): void => {} }));
    }) as Promise<void>);
}

function shortPathsFromRoot(
  binding: Binding,
  others: readonly number[] | undefined,
  cut?: ShareFor,
): { sends?: ShortPath; receives?: ShortPath } {
  if (!others?.length) return {};
  const result = cut ? emptyShare : noResult;
  return binding.isRoot
    ? { sends: binding.shortPath({ targets: others, sources: NOBODY, result, cut }) }
    : { receives: binding.shortPath({ targets: NOBODY, sources: [binding.routes.root], result: receivedArray }) };
}

function amongAll(binding: Binding): Collection {
  const others = binding.others();
  return { targets: others, sources: others, codec: binding.codec, present: (values) => values };
}

function unpackAll(payloads: readonly Payload[], { codec }: Binding): unknown[] {
  return payloads.map((payload) => toValue(payload, codec));
}
