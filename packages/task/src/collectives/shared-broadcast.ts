/**
 * One member of each host receives the array, as from any broadcast, into shared memory. Its neighbours get that
 * memory itself through a mailbox: they signal once they listen, and it signals once it has posted.
 */
import { acceptSignal, SEGMENTS_TOO, type StepLane, type Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import { NO_BYTES } from '../transport/frame.ts';
import { receiveBroadcast, sendBroadcast } from './broadcast.ts';

export interface SharedArray {
  readonly type: number;
  readonly memory: SharedArrayBuffer;
}

export interface Mailbox {
  post(array: SharedArray): void;
  take(): SharedArray;
  close(): void;
}

/** `sharers` are the ranks that share memory with this member, the first of whom receives. Only the root has `own`. */
export function* shareWithAll(
  lane: StepLane,
  routes: Routes,
  sharers: readonly number[],
  openMailbox: (leader: number) => Mailbox,
  own?: SharedArray,
): Steps<SharedArray> {
  const [leader, ...neighbours] = sharers;
  if (lane.rank !== leader) return yield* takeFrom(lane, leader, openMailbox(leader));

  let array = own as SharedArray;
  const place = (type: number, byteLength: number): Uint8Array => {
    array = { type, memory: new SharedArrayBuffer(byteLength) };
    return new Uint8Array(array.memory);
  };
  if (own) sendBroadcast(lane, routes, { type: own.type, parts: [new Uint8Array(own.memory)] }, neighbours);
  else yield* receiveBroadcast(lane, routes, place, neighbours);
  for (const neighbour of neighbours) lane.receive(neighbour, acceptSignal);
  if (neighbours.length === 0) return array;
  yield SEGMENTS_TOO;
  const mailbox = openMailbox(leader);
  mailbox.post(array);
  mailbox.close();
  for (const neighbour of neighbours) lane.send(neighbour, 0, NO_BYTES);
  return array;
}

function* takeFrom(lane: StepLane, leader: number, mailbox: Mailbox): Steps<SharedArray> {
  try {
    lane.send(leader, 0, NO_BYTES);
    lane.receive(leader, acceptSignal);
    yield;
    return mailbox.take();
  } finally {
    mailbox.close();
  }
}
