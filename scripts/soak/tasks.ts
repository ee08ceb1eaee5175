import { deepStrictEqual } from 'node:assert/strict';
import { EventEmitter, on } from 'node:events';
import { defineMapReduce, defineTasks, type Group, type Task } from 'shoal';
import { type Census, takeCensus } from './census.ts';
import { broadcastModel, callInSubgroup, callOperators, LARGE, operators, SMALL, shareModels } from './operators.ts';

/** Each is answered with one message. */
export type Order = { play: number } | { meet: number } | { census: boolean };

export interface Query {
  readonly factor: number;
  readonly length: number;
  /** Makes an iteration's state large. */
  readonly weights?: Float64Array;
  readonly census?: boolean;
  readonly fail?: boolean;
}

export interface Answer {
  readonly sums: Float64Array;
  readonly censuses: Census[];
}

export const RESIDENTS = 3;
const SMALL_ROUNDS = 10;
const MODEL_ROUNDS = 8;
const HEALING_ROUNDS = 4;

async function checkpointAndRestore(group: Group<typeof operators>, seed: number): Promise<void> {
  const state = { seed, values: new Float64Array(LARGE).fill(seed + group.rank) };
  await group.checkpoint(state);
  deepStrictEqual(await group.restore(), state);
}

export const tasks = defineTasks(import.meta.url, {
  /** Lives for the whole run, in one group that never changes and one that guests join and leave. */
  async resident(task: Task<Order, Census | undefined>) {
    const inbox = new EventEmitter();
    const orders = on(inbox, 'order', { signal: task.signal }) as AsyncIterable<[Order]>;
    task.on('message', (order) => inbox.emit('order', order));
    const steady = await task.group(operators, 'steady');
    let elastic = await task.group(operators, 'elastic');
    try {
      for await (const [order] of orders) {
        if ('play' in order) {
          for (let i = 0; i < SMALL_ROUNDS; i++) await callOperators(steady, SMALL, order.play + i, task.signal);
          await callOperators(steady, LARGE, order.play, task.signal);
          await callInSubgroup(steady, order.play, task.signal);
          await broadcastModel(steady, order.play);
          await checkpointAndRestore(steady, order.play);
        } else if ('meet' in order) {
          do elastic = await elastic.regroup();
          while (!elastic.members.includes(`guest-${order.meet}`));
          await callOperators(elastic, SMALL, order.meet, task.signal);
        }
        task.sendToDriver('census' in order ? await takeCensus(order.census) : undefined);
      }
    } catch (error) {
      if (!task.signal.aborted) throw error;
    }
  },

  async guest(task, { seed, stays }: { seed: number; stays: boolean }) {
    await callOperators(await task.group(operators), SMALL, seed, task.signal);
    if (stays) await new Promise(() => {});
  },

  async brief(task, { seed, length, fails }: { seed: number; length: number; fails?: boolean }) {
    const group = await task.group(operators);
    if (fails && group.rank === 0) throw new Error('fails on purpose');
    await callOperators(group, length, seed, task.signal);
  },

  /** Rank 1 asks to be killed after its first checkpoint. Returns the round that the last attempt resumed from. */
  async healing(task: Task<never, 'kill'>) {
    const group = await task.group(operators);
    const restored = await group.restore<{ seed: number }>();
    for (let round = (restored?.seed ?? 0) + 1; round <= HEALING_ROUNDS; round++) {
      await checkpointAndRestore(group, round);
      if (restored || group.rank !== 1) continue;
      task.sendToDriver('kill');
      await new Promise(() => {});
    }
    return restored?.seed;
  },

  /** Needs evaluators of its own: other garbage would prompt the collections that shared memory does not. */
  async share(task) {
    await shareModels(await task.group(operators), MODEL_ROUNDS);
  },

  census: (_task, full: boolean) => takeCensus(full),
});

export const steps = defineMapReduce(import.meta.url, {
  load: (value: number) => new Float64Array(2 ** 15).fill(value),
  async map(data: Float64Array, { factor, length, census, fail }: Query): Promise<Answer> {
    if (fail) throw new Error('fails on purpose');
    return {
      sums: new Float64Array(length).fill(data[0] * factor),
      censuses: census === undefined ? [] : [await takeCensus(census)],
    };
  },
  reduce: (left: Answer, right: Answer): Answer => ({
    sums: left.sums.map((sum, i) => sum + right.sums[i]),
    censuses: [...left.censuses, ...right.censuses],
  }),
});
