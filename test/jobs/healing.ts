import { EventEmitter, once } from 'node:events';
import { allReduce, defineClasses, defineJob, defineService, defineTasks, type Task } from 'shoal';

export const ROUNDS = 4;
export const operators = { sum: allReduce<number>('sum') };

/** Such as 'start', 'restoring', 'before 2', 'during 2' and 'after 2', of the checkpoint of round 2. */
export type Point = string;
/** What the driver answers at each point. */
export type Order = 'go' | 'throw' | 'ignore';

export class Model {
  constructor(readonly weights: Float32Array) {}
}

defineClasses(import.meta.url, [
  {
    name: 'HealingModel',
    class: Model,
    encode: (model: Model) => model.weights,
    decode: (weights: Float32Array) => new Model(weights),
  },
]);

const runs = defineService(() => ({ count: 0 }));

/** What `count` ends with, by rank. */
export function totalsOf(size: number): number[] {
  const totals = Array.from({ length: size }, (_, rank) => rank + 1);
  for (let round = 1; round <= ROUNDS; round++) {
    const sum = totals.reduce((left, right) => left + right);
    for (const rank of totals.keys()) totals[rank] += sum * round;
  }
  return totals;
}

export const tasks = defineTasks(import.meta.url, {
  /** Asks the driver at every point, so that a test decides exactly where each member is when another dies. */
  async count(task: Task<Order, Point>, input: { first: number }) {
    const orders = new EventEmitter();
    task.on('message', (order) => orders.emit('order', order));
    const reach = async (point: Point): Promise<void> => {
      task.sendToDriver(point);
      const [order] = await once(orders, 'order', { signal: task.signal });
      if (order === 'throw') throw new Error('a reason of its own');
      if (order === 'ignore') await new Promise(() => {});
    };
    const service = await task.service(runs);
    service.count++;
    await reach('start');
    const group = await task.group(operators);
    const [restored] = await Promise.all([group.restore<{ round: number; total: Float64Array }>(), reach('restoring')]);
    let { round, total } = restored ?? { round: 0, total: new Float64Array(50_000).fill(input.first) };
    const from = round;
    await reach('restored');
    while (round < ROUNDS) {
      const step = (await group.ops.sum(total[0])) * ++round;
      for (const index of total.keys()) total[index] += step;
      await reach(`before ${round}`);
      await Promise.all([group.checkpoint({ round, total }), reach(`during ${round}`)]);
      await reach(`after ${round}`);
    }
    return { total: total.every((each) => each === total[0]) ? total[0] : Number.NaN, from, runs: service.count };
  },

  /** At first rank 0 only waits for its signal, and returns as if all were well. */
  async polite(task: Task<never, 'waiting'>) {
    const group = await task.group(operators);
    if (await group.restore()) return group.ops.sum(1);
    await group.checkpoint(true);
    if (group.rank > 0) return group.ops.sum(1);
    const closed = once(task.signal, 'abort');
    task.sendToDriver('waiting');
    await closed;
    return 0;
  },

  /** The calls in a group that no spawn retries. */
  async rollBack(task) {
    const group = await task.group(operators);
    const none = await group.restore();
    const state = { rank: group.rank, model: new Model(new Float32Array(5000).fill(1)), seen: new Set(['a']) };
    const pending = [group.checkpoint('earlier'), group.checkpoint(state)];
    state.model.weights[0] = 9;
    await Promise.all(pending);
    ((await group.restore()) as typeof state).model.weights[1] = 9;
    return [none, await group.restore()];
  },

  /** In an elastic group of three, rank 1 fails once there is a checkpoint. The others regroup and restore. */
  async elastic(task, isReplacement: boolean) {
    let group = await task.group(operators);
    if (!isReplacement) {
      await group.checkpoint(`of ${task.id}`).catch(() => {});
      if (group.rank === 1) throw new Error('lost');
      await group.ops.sum(1).catch(() => {});
      group = await group.regroup();
    }
    return group.restore().catch(({ message }) => message);
  },

  async misuse(task, mistake: 'skip' | 'function' | 'overlap' | 'subgroup') {
    const all = await task.group(operators);
    const group = mistake === 'subgroup' ? await all.split(0, operators) : all;
    if (group.rank === 1 && mistake === 'skip') return [];
    const calls: Promise<unknown>[] = [group.checkpoint(mistake === 'function' ? { run() {} } : 1)];
    if (mistake === 'overlap') calls.push(group.restore());
    return (await Promise.allSettled(calls)).map((outcome) => outcome.status === 'rejected' && outcome.reason.code);
  },
});

/** Kills a member after checkpoint 2, and the driver at each of the moments that its arguments name. */
export default defineJob(
  async (driver) => {
    const moment = driver.args[driver.restart?.attempt ?? 0];
    const dieAt = (now: string): void => {
      // Once this turn is saved, so that the next driver finds the recovery at this very step.
      if (now === moment) void driver.store.set('died', now).then(() => process.kill(process.pid, 'SIGKILL'));
    };
    let hasKilled = await driver.store.get('killed');
    driver.on('evaluatorFailed', () => dieAt('loss'));
    driver.on('evaluatorAllocated', () => hasKilled && dieAt('replacement'));
    driver.on('taskMessage', (task, point) => {
      if (hasKilled && point === 'restored') dieAt('restored');
      if (hasKilled || task.id !== 'count-1' || point !== 'after 2') return task.send('go');
      hasKilled = true;
      task.evaluator.kill();
      return driver.store.set('killed', true);
    });
    const results = await driver.spawn(tasks.count, {
      count: 2,
      operators,
      retries: 1,
      input: (rank) => ({ first: rank + 1 }),
    });
    return { results, attempt: driver.restart?.attempt };
  },
  { restarts: 3 },
);
