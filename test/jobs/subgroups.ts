import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { allGather, allReduce, barrier, channel, defineTasks } from 'shoal';
import { member, outcomeOf } from './operator-set.ts';

const inner = { ids: allGather<string>(), sum: allReduce<number>('sum'), note: channel<number>() };

export const tasks = defineTasks(import.meta.url, {
  /** Halves its group until it is alone, in reverse order each time. */
  halve: member(async ({ split, rank, task }) => {
    let group = await split('all', inner, { order: -rank });
    const levels = [];
    while (group.members.length > 1) {
      levels.push([group.name.replace(/^\w+/, ''), await group.ops.ids(task.id)]);
      const half = await group.split(Number(group.rank < group.members.length / 2), inner, { order: -group.rank });
      await group.leave();
      group = half;
    }
    return levels;
  }),

  byKeys: member(async ({ split, rank }, keys: unknown[]) => {
    const { value, ...error } = await outcomeOf(split(keys[rank], inner));
    return error.code ? error : value?.members;
  }),

  otherOperators: member(({ split, rank }) =>
    outcomeOf(split(0, rank === 1 ? { sum: barrier() } : { sum: inner.sum })),
  ),

  /** Rank 2 waits for rank 0 in the parent, and so never splits. */
  neverSplits: member(({ split, ops, rank, members }) =>
    outcomeOf(rank === 2 ? ops.channel.receive(members[0]) : split(0, inner)),
  ),

  /** Rank 1 leaves after one round, and its task goes on in the parent. */
  leaveEarly: member(async ({ split, ops, rank, members }) => {
    const group = await split(0, inner);
    const outcomes = [await outcomeOf(group.ops.sum(1))];
    if (rank === 1) {
      const pending = outcomeOf(group.ops.note.receive(members[0]));
      outcomes.push(await outcomeOf(group.leave()));
      await ops.barrier();
      await pending;
      await Promise.all([group.leave(), group.leave()]);
    } else {
      await ops.barrier();
      await group.ops.note.send(members[1], 7);
    }
    outcomes.push(await outcomeOf(group.ops.sum(1)));
    return [...outcomes, await outcomeOf(ops.allReduce(1))].map(({ value, code }) => code ?? value);
  }),

  /** Rank 3 fails, which concerns only the odd half. */
  oneHalfFails: member(async ({ split, rank }) => {
    const { value: half, code } = await outcomeOf(split(rank % 2, inner));
    if (rank === 3) throw new Error('on purpose');
    return code ?? outcomeOf(half.ops.sum(1));
  }),

  /** Returns how much its heap grew in a thousand, after some to warm up. */
  inLoop: member(async ({ split, rank }) => {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    const heaps = [];
    for (let round = 1; round <= 1200; round++) {
      const group = await split((rank + round) % 3 === 0 ? 'one' : 'other', inner);
      if ((await group.ops.sum(1)) !== group.members.length) throw new Error(`a wrong sum in round ${round}`);
      await group.leave();
      if (round % 1000 !== 200) continue;
      collect();
      heaps.push(process.memoryUsage().heapUsed);
    }
    return heaps[1] - heaps[0];
  }),
});
