import { setTimeout as sleep } from 'node:timers/promises';
import { allReduce, barrier, defineTasks, sharedBroadcast } from 'shoal';

export const operators = { model: sharedBroadcast<Int32Array>(), meet: barrier(), any: allReduce<number>('max') };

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
