import { createHash } from 'node:crypto';
import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { defineTasks } from 'shoal';
import { member, outcomeOf, Point } from './operator-set.ts';

export const ARRAY_TYPES = 'Float64 Float32 Int32 Uint32 Int16 Uint16 Int8 Uint8 BigInt64 BigUint64'
  .split(' ')
  .map((element) => `${element}Array`);

export function arrayOf(type: string, length: number, at: (index: number) => number) {
  return globalThis[type].from({ length }, (_, index) => (type.startsWith('Big') ? BigInt(at(index)) : at(index)));
}

export function checksum({ buffer, byteOffset, byteLength }: ArrayBufferView) {
  const hash = createHash('sha1');
  for (let start = 0; start < byteLength; start += 2 ** 30) {
    hash.update(new Uint8Array(buffer, byteOffset + start, Math.min(2 ** 30, byteLength - start)));
  }
  return hash.digest('hex');
}

function liveBytes() {
  setFlagsFromString('--expose-gc');
  // The second collection waits for the first one's buffers to be freed.
  runInNewContext('gc(); gc()');
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

export const tasks = defineTasks(import.meta.url, {
  runAhead: member(async ({ ops, rank }, rounds) => {
    const values = rounds.map((round) => round[rank - 1]);
    // The last slave has made all its calls before the others make their first.
    const ahead = rank === 3 ? values.map((value) => ops.reduce.send(value)) : [];
    await ops.barrier();
    if (rank === 0) return [await ops.reduce.receive(), await ops.reduce.receive(), await ops.reduce.receive()];
    if (rank < 3) for (const value of values) await ops.reduce.send(value);
    await Promise.all(ahead);
  }),

  triangles: member(async ({ ops, rank }) => {
    const sums = [];
    for (let round = 1; round <= 10; round++) {
      if (rank === 0) {
        await ops.broadcast.send(round);
        sums.push(await ops.reduce.receive());
      } else {
        const j = await ops.broadcast.receive();
        await ops.reduce.send((j * (j + 1)) / 2);
      }
    }
    return sums;
  }),

  scatterAndSum: member(async ({ ops, rank }, { length, ...options }) => {
    const items = Array.from({ length }, (_, index) => index + 1);
    const share = await (rank === 0 ? ops.scatter.send(items, options) : ops.scatter.receive());
    const own = share.reduce((sum, item) => sum + item, 0);
    return { share, sum: await (rank === 0 ? ops.reduce.receive({ own }) : ops.reduce.send(own)) };
  }),

  wrongCounts: member(async ({ ops, rank }) => {
    return outcomeOf(rank > 0 ? ops.scatter.receive() : ops.scatter.send([1, 2, 3], { counts: [1, 1] }));
  }),

  /** `checksums` keeps large results off the control link. */
  everyOperator: member(async ({ ops, rank, size, members }, { cases, checksums }) => {
    const results = [];
    for (const [type, length] of cases) {
      const own = arrayOf(type, length, (index) => (rank + index) % 11);
      const isRoot = rank === 0;
      await ops.channel.send(members[(rank + 1) % size], own);
      const result = {
        channel: await ops.channel.receive(members[(rank + size - 1) % size]),
        broadcast: await (isRoot ? ops.broadcast.send(own) : ops.broadcast.receive()),
        scatter: await (isRoot ? ops.scatter.send(own, { order: members }) : ops.scatter.receive()),
        gather: isRoot ? [...(await ops.gather.receive({ own })).values()] : await ops.gather.send(own),
        reduce: await (isRoot ? ops.reduce.receive({ own }) : ops.reduce.send(own)),
        allReduce: await ops.allReduce(own),
        reduceScatter: await ops.reduceScatter(own),
        allGather: await ops.allGather(own),
        allToAll: await ops.allToAll(members.map((_, to) => own.subarray(to))),
        barrier: await ops.barrier(),
      };
      results.push(checksums ? withChecksums(result) : result);
    }
    return results;
  }),

  namedReducers: member(async ({ ops, rank }) => {
    const values = [rank + 2, BigInt(rank + 2) << 64n, Float32Array.of(rank - 1, rank === 1 ? Number.NaN : 0)];
    const reducers = [ops.allReduce, ops.product, ops.min, ops.max];
    return Promise.all(reducers.map((reducer) => Promise.all(values.map((value) => reducer(value)))));
  }),

  gatherUneven: member(async ({ ops, rank }) => {
    if (rank > 0) return ops.gather.send(new Int32Array([0, 3, 1_000_000][rank - 1]).fill(rank));
    const arrays = [...(await ops.gather.receive())];
    return arrays.map(([id, array]) => [id, array.length, array.buffer.byteLength, array.every((x) => `m${x}` === id)]);
  }),

  concatenate: member(async ({ ops, rank, members, root }) => {
    await sleep(members.length - rank);
    const own = 'abcdefg'[rank];
    return members[rank] === root ? ops.concatenate.receive({ own }) : ops.concatenate.send(own);
  }),

  cancellingSum: member(async ({ ops, rank }) => {
    const sums = new Float64Array(100);
    for (const round of sums.keys()) {
      if (Math.random() < 0.3) await sleep(Math.random() * 2);
      sums[round] = await ops.allReduce([1e16, 1, -1e16, 1][rank]);
    }
    return sums;
  }),

  custom: member(async ({ ops, rank }) => {
    const list = [rank];
    const merged = await ops.mutate(list);
    const point = await ops.points(new Point(rank, 10));
    const record = await ops.allGather({ when: new Date(rank), tags: new Set([rank]), none: undefined });
    return { list, merged, point: point instanceof Point && { ...point }, record: record[1] };
  }),

  ownRoots: member(async ({ ops, rank }) => ({
    broadcast: await (rank === 1 ? ops.broadcast.send('from m1') : ops.broadcast.receive()),
    reduce: await (rank === 2 ? ops.reduce.receive() : ops.reduce.send(rank + 10)),
    gather: await (rank === 0 ? ops.gather.receive() : ops.gather.send(rank)),
  })),

  collectInto: member(async ({ ops, rank, size }) => {
    const own = new Int16Array(rank).fill(rank);
    const [gathered, all, exchanged] = [3, 3, size].map((length) => new Int16Array(length));
    const results = [
      await (rank === 0 ? ops.gather.receive({ own, into: gathered }) : ops.gather.send(own)),
      await ops.allGather(own, { into: all }),
      await ops.allToAll(
        [0, 1, 2].map((to) => Int16Array.of(10 * rank + to)),
        { into: exchanged },
      ),
    ];
    const areViews = results[1].every(({ buffer }) => buffer === all.buffer);
    return { results, filled: [gathered, all, exchanged].map((array) => [...array]), areViews };
  }),

  /** Counts the wrong elements of results that go over their inputs, which a record's columns do too. */
  overInputs: member(async ({ ops, rank, size, members }) => {
    const length = 131_072;
    const wrong = (array: Int32Array, expected: number) => array.filter((item) => item !== expected).length;
    const counts = { allToAll: 0, scan: 0, record: 0 };
    for (let round = 0; round < 10; round++) {
      const all = new Int32Array(size * length).fill(rank);
      const shares = members.map((_, to) => all.subarray(to * length, (to + 1) * length));
      await ops.barrier();
      await ops.allToAll(shares, { into: all, borrow: true });
      for (const [from, share] of shares.entries()) counts.allToAll += wrong(share, from);
      const ones = new Int32Array(length).fill(1);
      await ops.barrier();
      counts.record += wrong((await ops.scan({ ones })).ones, rank + 1);
      await ops.barrier();
      counts.scan += wrong(await ops.scan(ones, { into: ones, borrow: true }), rank + 1);
    }
    return counts;
  }),

  overlapping: member(async ({ ops, rank }) => {
    const calls = Array.from({ length: 12 }, (_, round) => {
      const value = new Float64Array(round % 3 === 0 ? 50_000 : 2).fill(round + rank);
      const call = ops.allReduce(value);
      value.fill(-1);
      return call;
    });
    return (await Promise.all(calls)).map((sum) => [...new Set(sum)]);
  }),

  inPlace: member(async ({ ops, rank }, length) => {
    const [array, lent, into] = [1, 2, 0].map((factor) => new Float32Array(length).fill(factor * (rank + 1)));
    const same = (await ops.allReduce(array, { into: array })) === array;
    const filled = (await ops.allReduce(lent, { borrow: true, into })) === into;
    return { same, filled, values: [array, lent, into].flatMap((values) => [...new Set(values)]) };
  }),

  broadcastBytes: member(async ({ ops, rank }, byteLength) => {
    if (rank > 0) return checksum(await ops.broadcast.receive());
    const words = new Uint32Array(byteLength / 4);
    for (let index = 0; index < words.length; index += 61) words[index] = index;
    await ops.broadcast.send(words, { borrow: true });
    return checksum(words);
  }),

  outrun: member(async ({ ops, rank }, rounds) => {
    const options = { signal: new AbortController().signal, timeoutMs: 600_000 };
    const value = new Uint8Array(1024);
    const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;
    const before = { bytes: liveBytes(), timers: timers() };
    const most = { bytes: 0, timers: 0, listeners: 0 };
    for (let round = 1; round <= rounds; round++) {
      await (rank === 0 ? ops.broadcast.send(value, options) : ops.broadcast.receive(options));
      if (round % (rounds / 4) !== 0) continue;
      if (rank > 0) await sleep(50);
      most.bytes = Math.max(most.bytes, liveBytes() - before.bytes);
      most.timers = Math.max(most.timers, timers() - before.timers);
      most.listeners = Math.max(most.listeners, getEventListeners(options.signal, 'abort').length);
    }
    return most;
  }),
});

export function withChecksums(result: object) {
  const digest = (value) =>
    Array.isArray(value) ? value.map(digest) : value && value.constructor.name + checksum(value);
  return Object.fromEntries(Object.entries(result).map(([name, value]) => [name, digest(value)]));
}
