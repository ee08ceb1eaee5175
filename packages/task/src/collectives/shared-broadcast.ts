/**
 * One member of each host receives the array, along a chain, into shared memory. Its neighbours get that memory
 * itself through a mailbox: they signal once they listen, and it signals once it has posted.
 */
import { acceptSignal, type StepLane, type Steps } from '../lanes/steps.ts';
import { NO_BYTES } from '../transport/frame.ts';
import { neighboursIn, relay } from './transfer.ts';

export interface SharedArray {
  readonly type: number;
  readonly memory: SharedArrayBuffer;
}

export interface Mailbox {
  post(array: SharedArray): void;
  take(): SharedArray;
  close(): void;
}

/** `hosts` lists the ranks that share memory, the root first. Only the root has `own`. */
export function* shareWithAll(
  lane: StepLane,
  hosts: readonly (readonly number[])[],
  openMailbox: (leader: number) => Mailbox,
  own?: SharedArray,
): Steps<SharedArray> {
  const [leader, ...neighbours] = hosts.find((ranks) => ranks.includes(lane.rank)) as readonly number[];
  if (lane.rank !== leader) return yield* takeFrom(lane, leader, openMailbox(leader));

  let array = own as SharedArray;
  const leaders = hosts.map(([first]) => first);
  const { previous, next } = neighboursIn(leaders, leader);
  if (own) {
    for (const to of next) lane.send(to, own.type, new Uint8Array(own.memory));
  } else {
    lane.receive(previous, (type, total) => {
      array = { type, memory: new SharedArrayBuffer(total) };
      return relay(lane, next, type, new Uint8Array(array.memory));
    });
  }
  for (const neighbour of neighbours) lane.receive(neighbour, acceptSignal);
  yield;
  if (neighbours.length === 0) return array;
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
