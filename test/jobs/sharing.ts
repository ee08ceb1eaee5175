import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { allGather, allReduce, barrier, defineTasks, sharedBroadcast } from 'shoal';
import { outcomeOf } from './operator-set.ts';

export const operators = {
  model: sharedBroadcast<Int32Array>(),
  everyone: allGather<Int32Array>(),
  meet: barrier(),
  any: allReduce<number>('max'),
  sum: allReduce<Int32Array>('sum'),
};

const isMapped = () => readFileSync('/proc/self/maps', 'utf8').includes('memfd:shoal');

export const tasks = defineTasks(import.meta.url, {
  /** Each member adds one to the first element, which users must not do, to count who shares its memory. */
  async share(task, length: number) {
    const { ops, rank } = await task.group(operators);
    const original = Int32Array.from({ length }, (_, index) => index);
    const calls = [1, 2].map(() => (rank === 0 ? ops.model.send(original) : ops.model.receive()));
    const [model, second] = await Promise.all(calls);
    await ops.meet();
    Atomics.add(model, 0, 1);
    await ops.meet();
    return {
      sharers: model[0],
      intact: [original, second].every(
        (array) => array.length === length && array.every((value, index) => value === index),
      ),
    };
  },
  /** The others receive only after a call that the root makes once its send has resolved. */
  async shareAhead(task) {
    const { ops, rank } = await task.group(operators);
    const sent = rank === 0 ? await ops.model.send(Int32Array.of(7)) : undefined;
    await ops.meet();
    return [...(sent ?? (await ops.model.receive()))];
  },
  /** Returns how far resident memory rose, in models. */
  async shareInLoop(task, rounds: number) {
    const { ops, rank } = await task.group(operators);
    const model = new Int32Array(2 ** 21).fill(1);
    const before = process.memoryUsage.rss();
    let most = before;
    for (let round = 0; round < rounds; round++) {
      await (rank === 0 ? ops.model.send(model) : ops.model.receive());
      most = Math.max(most, process.memoryUsage.rss());
    }
    return (most - before) / model.byteLength;
  },
  async mappings(task) {
    const { ops, rank } = await task.group(operators);
    const most = await ops.any(rank);
    return { most, isMapped: isMapped() };
  },
  isMapped: async () => isMapped(),
  /** Rank 0 returns the CPU time that it spent while it waited, as a share of that wait. */
  async waitIdly(task) {
    const { ops, rank } = await task.group(operators);
    await ops.meet();
    if (rank === 1) await sleep(500);
    const [cpu, start] = [process.cpuUsage(), performance.now()];
    await ops.meet();
    const { user, system } = process.cpuUsage(cpu);
    return (user + system) / 1000 / Math.max(500, performance.now() - start);
  },
  /** Checks every element of every result, until the group fails. */
  async sumUntilFailure(task, length: number) {
    const { ops, members } = await task.group(operators);
    for (let round = 1; ; round++) {
      const { value, code } = await outcomeOf(ops.sum(new Int32Array(length).fill(round)));
      if (code) return code;
      if (!value.every((sum) => sum === round * members.length)) return `a wrong sum in round ${round}`;
      if (round === 3) task.sendToDriver('under way');
    }
  },
  /** Sizes on both sides of one frame, in bursts that let members fall behind. Returns the rounds that were wrong. */
  async gatherInBursts(task) {
    const { ops, rank } = await task.group(operators);
    const wrong: number[] = [];
    for (let round = 0; round < 24; round++) {
      const inputOf = (from: number, turn: number) =>
        new Int32Array([5000, 70_000, 700_001][round % 3]).fill(1000 * round + 10 * turn + from);
      if (round % 5 === rank) await sleep(3);
      const results = await Promise.all([0, 1].map((turn) => ops.everyone(inputOf(rank, turn))));
      const expected = results.map((values, turn) => values.map((_, from) => inputOf(from, turn)));
      if (!isDeepStrictEqual(results, expected)) wrong.push(round);
    }
    return wrong;
  },
  /** The array is detached while its call is pending. */
  async detach(task, option: 'into' | 'borrow') {
    const { ops, rank } = await task.group(operators);
    const array = new Int32Array(2 ** 21).fill(1);
    if (rank === 1) return ops.meet().then(() => outcomeOf(ops.sum(array)));
    const call = outcomeOf(ops.sum(array, option === 'into' ? { into: array } : { borrow: true }));
    structuredClone(array, { transfer: [array.buffer] });
    await outcomeOf(ops.meet());
    return call;
  },
  /** Ends only if a timer gets its turn among calls that never have to wait. */
  async tightLoop(task) {
    const { ops } = await task.group(operators);
    let fired = 0;
    sleep(20).then(() => {
      fired = 1;
    });
    let rounds = 0;
    while (await ops.any(1 - fired)) rounds++;
    return rounds;
  },
});
