import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { invalid } from '@shoal/base';
import { type Mailbox, type SharedArray, shareWithAll } from '../collectives/shared-broadcast.ts';
import type { Lane, Work } from '../lanes/lane.ts';
import { SteppedWork } from '../lanes/stepped-work.ts';
import { listWith } from '../topology/placement.ts';
import { arrayOver, arrayTypeOf, bytesOf, PLAIN_ARRAY } from '../values/arrays.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NumericArray } from '../values/element-types.ts';
import { accountFor } from '../values/shared-memory.ts';
import type { Binding } from './binding.ts';
import type { SharedBroadcast } from './types.ts';

export function bindSharedBroadcast(binding: Binding): SharedBroadcast<NumericArray> {
  const { queue, routes, membership, index } = binding;
  const share = (lane: Lane, own?: SharedArray): Work<NumericArray> => {
    const name = `shoal shared ${membership.epoch} ${index} ${queue.issued}`;
    const sharers = membership.layout.hasThreads ? listWith(routes.hosts, lane.rank) : [lane.rank];
    const sent = own && arrayIn(own);
    return new SteppedWork(lane, (lane) => ({
      steps: shareWithAll(lane, routes, sharers, (leader) => openMailbox(`${name} ${leader}`), own),
      finish: (received: SharedArray) => sent ?? arrayIn(received),
      isSend: own !== undefined,
      // Only neighbours have to answer. Without them it resolves once its bytes have left, which a write cannot change.
      parkedBytes: sharers.length > 1 ? sent?.byteLength : undefined,
    }));
  };
  return {
    send: (array, options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'send');
        const type = arrayTypeOf(array);
        if (type === undefined) throw invalid('the value', PLAIN_ARRAY, array);
        const memory = new SharedArrayBuffer(array.byteLength);
        copyBytes(new Uint8Array(memory), 0, bytesOf(array));
        return share(lane, { type, memory });
      }),
    receive: (options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(false, 'receive');
        const { into } = (options ?? {}) as { into?: unknown };
        if (into !== undefined) throw invalid('into', 'left out, since the result is shared memory', into);
        return share(lane);
      }),
  };
}

function arrayIn({ type, memory }: SharedArray): NumericArray {
  return arrayOver(new Uint8Array(accountFor(memory)), type);
}

function openMailbox(name: string): Mailbox {
  const channel = new BroadcastChannel(name);
  let delivered: SharedArray | undefined;
  channel.onmessage = (event) => {
    delivered = (event as { data: SharedArray }).data;
  };
  return {
    post: (array) => channel.postMessage(array),
    // The signal comes through a ring, and can be ahead of the event loop.
    take: () => delivered ?? receiveMessageOnPort(channel as unknown as MessagePort)?.message,
    close: () => channel.close(),
  };
}
