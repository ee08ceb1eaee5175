// Jobs for the dashboard to show. The first argument names one. A second is a file that it waits for before it ends.
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { allReduce, barrier, type Driver, defineJob, defineTasks } from 'shoal';

const operators = { loss: allReduce<number>('sum'), step: barrier() };
let runs = 0;

async function opened(gate: string | undefined, signal?: AbortSignal): Promise<void> {
  while (gate && !existsSync(gate)) await sleep(20, undefined, { signal });
}

export const tasks = defineTasks(import.meta.url, {
  async train(task, { gate, fail }: { gate?: string; fail?: boolean }) {
    const { ops, rank } = await task.group(operators);
    for (let round = 0; round < 25; round++) await ops.loss(rank);
    await ops.step();
    if (rank === 0) console.log('trained');
    await opened(gate, task.signal);
    if (fail && rank === 1) throw new RangeError('the loss is not finite');
    if (fail) await opened('never', task.signal);
    return rank;
  },
  /** Splits twice. Its last member dies before any checkpoint, and again after the second. */
  async heal(task, { gate }: { gate: string }) {
    const all = await task.group(operators);
    const dieOnce = (mark: string) => {
      if (all.rank < 3 || existsSync(gate + mark)) return;
      writeFileSync(gate + mark, '');
      process.exit(1);
    };
    let { round } = (await all.restore<{ round: number }>()) ?? { round: 0 };
    dieOnce('early');
    while (round < 3) {
      await all.checkpoint({ round: ++round, weights: new Float64Array(2 ** 15) });
      await all.ops.step();
      if (round === 2) dieOnce('late');
    }
    const half = await all.split(all.rank < 2 ? 'left' : 'right', operators);
    await half.split(all.rank < 2 ? 'inner' : undefined, operators);
    await half.ops.loss(1);
    await opened(gate, task.signal);
  },
  async splitOften(task) {
    const all = await task.group(operators);
    for (let round = 0; round < 100; round++) {
      const part = await all.split(0, operators);
      await part.ops.step();
      await part.leave();
    }
  },
  async crossed(task) {
    const { ops, rank } = await task.group(operators);
    console.log(`rank ${rank} is here`);
    await (rank === 0 ? ops.loss(1) : ops.step());
  },
});

async function train(
  driver: Driver,
  input: { gate?: string; fail?: boolean },
  idOf = (rank: number) => `train-${rank}`,
) {
  const groups = [driver.groups.declare('train', { size: 3, operators })];
  const evaluators = await driver.allocate({ count: 3 });
  const submitted = evaluators.map((one, rank) => one.submit(tasks.train, { id: idOf(rank), groups, input }));
  return { ranks: await Promise.all(submitted.map(({ result }) => result)) };
}

const SCENES: Record<string, (driver: Driver, gate?: string) => Promise<unknown>> = {
  succeed: (driver, gate) => train(driver, { gate }),
  fail: (driver, gate) => train(driver, { gate, fail: true }),
  endless: (driver) => train(driver, { gate: 'never' }),
  heal: (driver, gate = '') => driver.spawn(tasks.heal, { count: 4, operators, retries: 2, input: () => ({ gate }) }),
  async splitOften(driver, gate) {
    await driver.spawn(tasks.splitOften, { count: 2, operators });
    await opened(gate);
  },
  async exit(driver, gate) {
    await train(driver, { gate });
    process.exit(3);
  },
  async uncaught(_, gate) {
    await opened(gate);
    setImmediate(() => {
      throw new TypeError('nobody catches this');
    });
    await opened('never');
  },
  async spin() {
    console.log('spinning');
    for (;;);
  },
  async count() {
    console.log(`run ${++runs} in process ${process.pid}`);
    await opened('never');
  },
  async crossed(driver) {
    const groups = [driver.groups.declare('pair', { size: 2, operators })];
    const evaluators = await driver.allocate({ count: 2 });
    await Promise.all(evaluators.map((one, rank) => one.submit(tasks.crossed, { id: `pair-${rank}`, groups }).result));
  },
  async verbose(driver, gate) {
    console.log('the needle');
    console.log(Array.from({ length: 3000 }, (_, number) => `line ${number}`).join('\n'));
    console.log('x'.repeat(2_000_000));
    await train(driver, { gate }, (rank) => `experiment-with-a-long-name-shard-${rank}-of-the-nightly-training-run`);
    return 'y'.repeat(2_000_000);
  },
};

const { LOGGER, STALL_MS = 10_000 } = process.env;

export default defineJob((driver) => SCENES[driver.args[0]](driver, driver.args[1]), {
  stallMs: Number(STALL_MS),
  logger: { console, silent: { info() {}, warn() {} } }[LOGGER as string],
});
