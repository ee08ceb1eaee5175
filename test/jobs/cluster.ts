// One job for each scenario, picked by its first argument. The second is a file whose appearance lets it go on.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Driver, defineJob, defineTasks } from 'shoal';

async function appearanceOf(path: string): Promise<void> {
  while (!existsSync(path)) await sleep(20);
}

export const tasks = defineTasks(import.meta.url, {
  async pid() {
    return process.pid;
  },
  async hold(_task, gate: string) {
    console.log(`holding in ${process.pid}`);
    await appearanceOf(gate);
    console.log('released');
    return process.pid;
  },
  async parent() {
    console.log(`family ${process.pid} ${spawn('sleep', ['600']).pid}`);
    await sleep(600_000);
  },
  async windDown(task) {
    console.log('working');
    await once(task.signal, 'abort');
    console.log('winding down');
  },
  async size(_task, bytes: Uint8Array) {
    return bytes.length;
  },
  async fail() {
    throw new RangeError('no good');
  },
});

const scenarios: Record<string, (driver: Driver, gate: string) => Promise<unknown>> = {
  async surroundings({ args }) {
    console.log('hello from the driver');
    return { args: args.slice(1), cwd: process.cwd(), key: process.env.API_KEY, token: process.env.SHOAL_TOKEN };
  },
  async hold(driver, gate) {
    console.log(`driver ${process.pid}`);
    const [held] = await driver.spawn(tasks.hold, { count: 1, input: () => gate });
    await driver.store.set('held', held);
    await driver.spawn(tasks.pid, { count: 1 });
    return held;
  },
  async die(driver, gate) {
    console.log(`run ${(driver.restart?.attempt ?? 0) + 1}`);
    if (driver.restart?.attempt === 1) await appearanceOf(gate);
    process.kill(process.pid, 'SIGKILL');
  },
  async move(driver, gate) {
    if (!driver.restart) {
      await driver.store.set('first', process.pid);
      const [evaluator] = await driver.allocate({ count: 1, hosts: ['second'] });
      return evaluator.submit(tasks.hold, { id: 'held', input: gate }).result;
    }
    const [task] = (await driver.restart.completed).tasks;
    console.log('recovered');
    return { held: await task.result, moved: (await driver.store.get('first')) !== process.pid };
  },
  pid: (driver) => driver.spawn(tasks.pid, { count: 1 }),
  holdOnce: (driver, gate) => driver.spawn(tasks.hold, { count: 1, input: () => gate }),
  parent: (driver) => driver.spawn(tasks.parent, { count: 1 }),
  windDown: (driver) => driver.spawn(tasks.windDown, { count: 1 }),
  fail: (driver) => driver.spawn(tasks.fail, { count: 1 }),
  large: (driver) => driver.spawn(tasks.size, { count: 1, input: () => new Uint8Array(66 * 2 ** 20) }),
  greedy: (driver) => driver.allocate({ count: 100 }),
};

export default defineJob((driver) => scenarios[driver.args[0]](driver, driver.args[1]));
