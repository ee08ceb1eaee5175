// Times checkpoints beside sends of the same state. Arguments: how many members, the sizes and the method, as JSON.
// With a fourth, it kills a member that many times instead, and times each recovery with the first size.
import { deepStrictEqual } from 'node:assert';
import { allReduce, barrier, channel, type Driver, defineJob, defineTasks, type Task } from 'shoal';
import { type Call, type Method, timeCalls } from '../workload/timing.ts';

/** Samples in microseconds. */
export type Costs = Record<'send' | 'shift' | 'checkpoint', number[]>;

type State = { round: number; values: Float64Array };

const operators = { link: channel<State>(), barrier: barrier(), largest: allReduce<number>('max') };

const stateOf = (rank: number, bytes: number): State => ({
  round: 1,
  values: new Float64Array(bytes / 8).fill(rank + 0.5),
});

const tasks = defineTasks(import.meta.url, {
  async costs(task, { sizes, method }: { sizes: number[]; method: Method }) {
    const group = await task.group(operators);
    const { ops, members, rank } = group;
    const [previous, next] = [-1, 1].map((step) => (rank + step + members.length) % members.length);
    const found: Costs[] = [];
    // The first size goes twice, or the call that is timed first would pay for the compiling of all three.
    for (const bytes of [sizes[0], ...sizes]) {
      const state = stateOf(rank, bytes);
      const time = async (call: Call, from?: number): Promise<number[]> => {
        const check = (result: unknown): void =>
          deepStrictEqual(result, from === undefined ? undefined : stateOf(from, bytes));
        return (await timeCalls(ops, { call, check }, method, found.length === 0)).samples;
      };
      const thereAndBack = async (): Promise<State | undefined> => {
        if (rank > 1) return undefined;
        if (rank === 0) await ops.link.send(members[1], state);
        const received = await ops.link.receive(members[1 - rank]);
        if (rank === 1) await ops.link.send(members[0], state);
        return received;
      };
      const shift = async (): Promise<State> =>
        (await Promise.all([ops.link.send(members[next], state), ops.link.receive(members[previous])]))[1];
      found.push({
        send: (await time(thereAndBack, rank > 1 ? undefined : 1 - rank)).map((micros) => micros / 2),
        shift: await time(shift, previous),
        checkpoint: await time(() => group.checkpoint(state)),
      });
      deepStrictEqual(await group.restore(), state);
    }
    return found.slice(1);
  },

  /** Says when it has its state back, and then works until it is lost, or is told that it is done. */
  async recovering(task: Task<unknown, 'restored' | 'saved'>, bytes: number) {
    let isDone = false;
    task.on('message', () => {
      isDone = true;
    });
    const group = await task.group(operators);
    const restored = await group.restore<State>();
    task.sendToDriver('restored');
    const state = stateOf(group.rank, bytes);
    if (restored) deepStrictEqual(restored.values, state.values);
    const round = (restored?.round ?? 0) + 1;
    await group.checkpoint({ ...state, round });
    task.sendToDriver('saved');
    while ((await group.ops.largest(Number(isDone))) === 0);
    return round;
  },
});

/** Microseconds from each kill until every member has its state. */
async function timeRecoveries(driver: Driver, count: number, bytes: number, kills: number): Promise<number[]> {
  const samples: number[] = [];
  const heard = { restored: 0, saved: 0 };
  const pids: number[] = [];
  let killedAt: number | undefined;
  driver.on('taskMessage', (task, message) => {
    pids[Number(task.id.split('-')[1])] = task.evaluator.pid;
    if (++heard[message as keyof typeof heard] % count !== 0) return;
    if (message === 'restored') {
      if (killedAt !== undefined) samples.push(1000 * (performance.now() - killedAt));
    } else if (samples.length === kills) {
      task.send('done');
    } else {
      killedAt = performance.now();
      process.kill(pids[samples.length % count], 'SIGKILL');
    }
  });
  const rounds = await driver.spawn(tasks.recovering, { count, operators, retries: 1, input: () => bytes });
  deepStrictEqual(rounds, Array(count).fill(kills + 1));
  return samples;
}

export default defineJob(async (driver): Promise<Costs[] | number[]> => {
  const [count, sizes, method, kills] = driver.args.map((arg) => JSON.parse(arg));
  if (kills) return timeRecoveries(driver, count, sizes[0], kills);
  return (await driver.spawn(tasks.costs, { count, operators, retries: 1, input: () => ({ sizes, method }) }))[0];
});
