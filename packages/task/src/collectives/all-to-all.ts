/** Every value goes straight to its rank. Each member starts with its own successor, so that none is swamped first. */
import type { Lane, Steps } from '../lanes/lane.ts';
import type { Payload } from '../values/payload.ts';
import { receivePayload, sendPayload } from './transfer.ts';

export function* exchangeWithAll(lane: Lane, payloadFor: (rank: number) => Payload): Steps<Payload[]> {
  const { rank, size } = lane;
  const received = new Array<Payload>(size);
  received[rank] = payloadFor(rank);
  for (let distance = 1; distance < size; distance++) {
    const to = (rank + distance) % size;
    const from = (rank + size - distance) % size;
    sendPayload(lane, to, payloadFor(to));
    received[from] = receivePayload(lane, from);
  }
  yield;
  return received;
}
