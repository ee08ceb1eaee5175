// The jobs of test/engines. The first argument picks one.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { allReduce, type Driver, defineJob, defineTasks } from 'shoal';
import kMeans from '../../examples/k-means.ts';
import { watchRounds } from './watch-rounds.ts';

const operators = { sum: allReduce<Float64Array>('sum') };

export const tasks = defineTasks(import.meta.url, {
  async sum(task) {
    const { ops, rank } = await task.group(operators);
    const sums = await ops.sum(Float64Array.from({ length: 300_000 }, (_, index) => index + rank));
    console.log(`rank ${rank} has its sums`);
    return [sums[0], sums.at(-1)];
  },
  async cores() {
    return availableParallelism();
  },
  async fail() {
    throw new Error('the task gives up');
  },
  async windDown(task) {
    const closed = once(task.signal, 'abort');
    console.log('waiting');
    await closed;
    await sleep(700);
    console.log('wound down');
    return 'half a result';
  },
  async hoard() {
    for (const hoard = []; ; ) hoard.push(Buffer.alloc(2 ** 24, 1));
  },
});

const JOBS: Record<string, (driver: Driver, ...args: string[]) => Promise<unknown>> = {
  async spread(driver, count, location, text) {
    const evaluators = await driver.allocate({ count: Number(count) });
    const group = driver.groups.declare('all', { size: evaluators.length, operators });
    const running = evaluators.map((each, index) => each.submit(tasks.sum, { id: `sum-${index}`, groups: [group] }));
    const placed = await driver.allocate({ count: 2, locations: [location] });
    return {
      sums: await Promise.all(running.map(({ result }) => result)),
      places: evaluators.map(({ host, location }) => `${host} ${location}`).sort(),
      placed: placed.map(({ location }) => location),
      texts: [text, process.env.TEXT],
    };
  },
  /** How many cores an evaluator may run on, when it holds that many of a worker's cpus. */
  async cores(driver, cpus) {
    const [evaluator] = await driver.allocate({ count: 1, cpus: Number(cpus) });
    return evaluator.submit(tasks.cores, { id: 'cores' }).result;
  },
  fail: (driver) => driver.spawn(tasks.fail, { count: 1 }),
  wait: (driver) => driver.spawn(tasks.windDown, { count: 1 }),
  hoard: (driver) => driver.spawn(tasks.hoard, { count: 1 }),
  /** The k-means example, which names a host in its second round and goes on only once that has been lost. */
  async 'k-means'(driver, ...args) {
    watchRounds(driver, async (data, round) => {
      console.log(`round ${round} ran on ${data.evaluators.map(({ host }) => host).join(' and ')}`);
      if (round === 1) await new Promise((lost) => driver.on('evaluatorFailed', lost));
    });
    return kMeans.main(Object.assign(driver, { args }));
  },
};

export default defineJob((driver) => JOBS[driver.args[0]](driver, ...driver.args.slice(1)));
