import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { invalid } from '@shoal/base';
import { type Mailbox, type SharedArray, shareWithAll } from '../collectives/shared-broadcast.ts';
import type { Lane, Work } from '../lanes/lane.ts';
import { SteppedWork } from '../lanes/stepped-work.ts';
import { listWith } from '../topology/placement.ts';
import { arrayOver, arrayTypeOf, bytesOf } from '../values/arrays.ts';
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
    return new SteppedWork(lane, (lane) => ({
      steps: shareWithAll(lane, routes, sharers, (leader) => openMailbox(`${name} ${leader}`), own),
      finish: ({ type, memory }) => arrayOver(new Uint8Array(accountFor(memory)), type),
      isSend: own !== undefined,
    }));
  };
  return {
    send: (array, options) =>
      queue.call(options, (lane) => {
        binding.requireRoot(true, 'send');
        const type = arrayTypeOf(array);
        if (type === undefined) throw invalid('the value', 'a typed array', array);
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
