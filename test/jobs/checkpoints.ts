// Jobs whose first driver dies in or around an iteration. The argument is the scenario's name.
import { type Driver, defineJob, defineTasks, type ShoalError } from 'shoal';
import { summing } from './data-steps.ts';

const tasks = defineTasks(import.meta.url, {
  async greeter(task) {
    await new Promise<void>((resolve) => task.on('driverConnection', (connected) => connected || resolve()));
    task.sendToDriver('hello');
    return 'done';
  },
});

function dieOnce(driver: Driver): void {
  if (!driver.restart) process.kill(process.pid, 'SIGKILL');
}

interface Fit {
  initial: number;
  rate?: number;
  dies?: 'in round 2' | 'on its return' | 'once it is stored';
}

/** Each fit adds its rate four times. Gives their results, and the rounds that the last driver ran of each. */
async function fitAll(driver: Driver, skipsStored: boolean, fits: Fit[]) {
  const data = await driver.load(summing, [{ spec: 1 }]);
  const outcomes: string[] = [];
  for (const [at, { initial, rate = 1, dies }] of fits.entries()) {
    let rounds = '';
    const update = (state: unknown, one: unknown, round: number) => {
      if (round === 2 && dies === 'in round 2') dieOnce(driver);
      rounds += round;
      return { state: Number(state) + rate * Number(one), done: round === 3 };
    };
    const stored = skipsStored ? await driver.store.get(`result ${at}`) : undefined;
    const result = stored ?? (await data.iterate({ initial, update, checkpoint: 'fit' }));
    if (dies === 'on its return') dieOnce(driver);
    await driver.store.set(`result ${at}`, result);
    if (dies === 'once it is stored') dieOnce(driver);
    outcomes.push(`${result}:${rounds}`);
  }
  return { outcomes, left: (await driver.store.get('fit')) ?? null };
}

const scenarios: Record<string, (driver: Driver) => Promise<unknown>> = {
  skipping: (driver) => fitAll(driver, true, [{ initial: 10 }, { initial: 20, dies: 'in round 2' }, { initial: 30 }]),
  repeating: (driver) => fitAll(driver, false, [{ initial: 10 }, { initial: 20, dies: 'in round 2' }]),
  returned: (driver) =>
    fitAll(driver, true, [
      { initial: 10, dies: 'on its return' },
      { initial: 10, rate: 2 },
    ]),
  stored: (driver) =>
    fitAll(driver, true, [
      { initial: 10, dies: 'once it is stored' },
      { initial: 10, rate: 2 },
    ]),
  twins: (driver) => fitAll(driver, false, [{ initial: 10 }, { initial: 10, rate: 2, dies: 'in round 2' }]),

  async leftovers(driver) {
    const { restart, store } = driver;
    if (!restart) {
      await driver.load(summing, [{ spec: 1 }]);
      await Promise.all([store.set('kept', 1), store.set('deleted', 2)]);
      await store.delete('deleted');
      const [evaluator] = await driver.allocate({ count: 1 });
      await evaluator.submit(tasks.greeter, { id: 'data-set@mine' }).running;
      await store.set('settled', true);
      return dieOnce(driver);
    }
    const heard: string[] = [];
    for (const event of ['taskRunning', 'taskFailed'] as const) driver.on(event, ({ id }) => heard.push(id));
    const results = await Promise.all((await restart.completed).tasks.map(({ result }) => result));
    let refusal: string | undefined;
    try {
      driver.on('taskCompleted', () => {});
      driver.on('taskMessage', () => {});
    } catch (error) {
      refusal = (error as ShoalError).message;
    }
    return { heard, results, refusal, values: [await store.get('kept'), await store.get('deleted')] };
  },
};

export default defineJob((driver) => scenarios[driver.args[0]](driver), { restarts: 1 });
