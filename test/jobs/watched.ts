// A job to watch. Its one argument is the JSON of a Plan.
import { setTimeout as sleep } from 'node:timers/promises';
import { allReduce, barrier, broadcast, channel, defineJob, defineTasks } from 'shoal';

export interface Plan {
  /** `delayMs` is what the rank `slow` sleeps before each round, and `stuck` is a rank that never makes a call. */
  groups: {
    name: string;
    size: number;
    submit?: number;
    floats?: number;
    slow?: number;
    delayMs?: number;
    stuck?: number;
  }[];
  /** Default: for ever. */
  rounds?: number;
  /** What each group's first task prints. */
  say?: string;
  /** After its rounds, the last task of each group throws. */
  fail?: boolean;
}

type Input = Plan['groups'][number] & Omit<Plan, 'groups'>;

const operators = {
  weights: broadcast<Float64Array>(),
  gradient: allReduce<Float64Array>('sum'),
  step: barrier(),
  notes: channel<Uint8Array>(),
};

export const tasks = defineTasks(import.meta.url, {
  async member(task, { floats = 1, slow, delayMs = 100, stuck, rounds = Infinity, say, fail }: Input) {
    const { ops, rank, members } = await task.group(operators);
    if (say && rank === 0) console.log(say);
    if (rank === stuck) await sleep(2 ** 30, undefined, { signal: task.signal });
    const values = new Float64Array(floats);
    for (let round = 0; round < rounds; round++) {
      if (rank === slow) await sleep(delayMs);
      await (rank === 0 ? ops.weights.send(values) : ops.weights.receive());
      await Promise.all([ops.gradient(values), ops.step()]);
    }
    if (rank === 0) await ops.notes.send(members[1], new Uint8Array(100));
    if (rank === 1) await ops.notes.receive(members[0]);
    await ops.step();
    if (fail && rank === members.length - 1) throw new Error('as planned');
  },
});

export default defineJob(
  async (driver) => {
    const { groups, ...shared }: Plan = JSON.parse(driver.args[0]);
    const running = groups.map(async (plan) => {
      const { name, size, submit = size } = plan;
      const groups = [driver.groups.declare(name, { size, operators })];
      const evaluators = await driver.allocate({ count: submit, cpus: 0.5 });
      const input = { ...plan, ...shared };
      return Promise.all(
        evaluators.map((one, rank) => one.submit(tasks.member, { id: `${name}-${rank}`, groups, input }).result),
      );
    });
    await Promise.all(running);
    return 'done';
  },
  { stallMs: Number(process.env.STALL_MS ?? 10_000) },
);
