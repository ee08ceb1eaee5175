import { deepStrictEqual, equal, rejects } from 'node:assert/strict';
import {
  allGather,
  allReduce,
  allToAll,
  barrier,
  broadcast,
  channel,
  exclusiveScan,
  type Group,
  gather,
  reduce,
  reduceScatter,
  scan,
  scatter,
  sharedBroadcast,
} from 'shoal';

export const operators = {
  broadcast: broadcast<Float64Array>(),
  sharedBroadcast: sharedBroadcast<Float64Array>(),
  scatter: scatter<Float64Array>(),
  gather: gather<Float64Array>(),
  reduce: reduce<Float64Array>('sum'),
  allReduce: allReduce<Float64Array>('sum'),
  join: allReduce<string[]>((left, right) => [...left, ...right]),
  reduceScatter: reduceScatter<Float64Array>('sum'),
  model: allReduce<{ weights: Float64Array; count: number }>('sum'),
  scan: scan<Float64Array>('sum'),
  exclusiveScan: exclusiveScan<number>('sum'),
  allGather: allGather<Float64Array>(),
  allToAll: allToAll<Float64Array>(),
  channel: channel<Float64Array>(),
  barrier: barrier(),
};

export type SoakGroup = Group<typeof operators>;

/** Lengths that groups of up to four share evenly. The large one takes several segments, and the pipelined algorithms. */
export const SMALL = 12;
export const LARGE = 12 * 4000;
/** Beyond the credit window. */
const MODEL = 2 ** 20;

function filled(length: number, value: number): Float64Array {
  return new Float64Array(length).fill(value);
}

function check(got: Float64Array | undefined, length: number, value: number): void {
  equal(got?.length, length);
  for (let i = 0; i < length; i++) if (got[i] !== value) equal(got[i], value);
}

/** Calls every operator once and checks each result. Every member gives the same `length` and `seed`. */
export async function callOperators(
  group: SoakGroup,
  length: number,
  seed: number,
  signal: AbortSignal,
): Promise<void> {
  const { ops, rank, members } = group;
  const size = members.length;
  const share = length / size;
  const own = filled(length, seed + rank);
  const total = size * seed + (size * (size - 1)) / 2;
  // A signal that outlives the calls, and a timer that never fires, must both be let go of.
  const options = { signal, timeoutMs: 600_000 };

  if (rank === 0) {
    await ops.broadcast.send(own, options);
    check(await ops.sharedBroadcast.send(own, options), length, seed);
    await ops.scatter.send(filled(share * (size - 1), seed), options);
    const gathered = await ops.gather.receive({ own, ...options });
    for (const [i, id] of members.entries()) check(gathered.get(id), length, seed + i);
    check(await ops.reduce.receive({ own, ...options }), length, total);
  } else {
    check(await ops.broadcast.receive(options), length, seed);
    check(await ops.sharedBroadcast.receive(options), length, seed);
    check(await ops.scatter.receive(options), share, seed);
    await ops.gather.send(own, { borrow: true, ...options });
    await ops.reduce.send(own, options);
  }
  check(await ops.allReduce(own, seed % 2 ? options : { into: new Float64Array(length) }), length, total);
  deepStrictEqual(await ops.join([members[rank]], options), [...members]);
  check(await ops.reduceScatter(own, options), share, total);
  check((await ops.model({ weights: own, count: 1 }, options)).weights, length, total);
  check(await ops.scan(own, options), length, (rank + 1) * seed + (rank * (rank + 1)) / 2);
  equal(await ops.exclusiveScan(1, options), rank || undefined);
  const root = members[seed % size];
  if (root === members[rank]) await ops.broadcast.send(own, { root });
  else check(await ops.broadcast.receive({ root }), length, seed + (seed % size));
  const all = await ops.allGather(own, options);
  const addressed = members.map((_, to) => filled(share, seed + rank * size + to));
  const exchanged = await ops.allToAll(addressed, options);
  for (let from = 0; from < size; from++) {
    check(all[from], length, seed + from);
    check(exchanged[from], share, seed + from * size + rank);
  }

  const previous = (rank + size - 1) % size;
  await ops.channel.send(members[(rank + 1) % size], own, options);
  const received = await (seed % 2
    ? ops.channel.receive(members[previous], options)
    : ops.channel.receiveAny(options).then(({ value }) => value));
  check(received, length, seed + previous);
  const giveUp = new AbortController();
  const unanswered = ops.channel.receive(members[previous], { signal: giveUp.signal });
  giveUp.abort();
  await rejects(unanswered);
  await ops.barrier(options);
}

export async function callInSubgroup(group: SoakGroup, seed: number, signal: AbortSignal): Promise<void> {
  const subgroup = await group.split(seed, operators, { order: -group.rank, signal });
  await callOperators(subgroup, SMALL, seed, signal);
  await subgroup.leave();
}

export async function shareModels({ ops, rank }: SoakGroup, rounds: number): Promise<void> {
  const model = new Float64Array(rank === 0 ? MODEL : 0);
  for (let round = 0; round < rounds; round++) {
    model[MODEL - 1] = round;
    const shared = await (rank === 0 ? ops.sharedBroadcast.send(model) : ops.sharedBroadcast.receive());
    equal(shared[MODEL - 1], round);
  }
}

export async function broadcastModel({ ops, rank }: SoakGroup, seed: number): Promise<void> {
  if (rank === 0) await ops.broadcast.send(filled(MODEL, seed), { borrow: true });
  else check(await ops.broadcast.receive(), MODEL, seed);
}
