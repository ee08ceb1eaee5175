// Jobs whose driver dies. Arguments: the scenario's name, and a folder for signs between the job and its test.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { allReduce, type Driver, defineJob, defineTasks, type ShoalError, type Task } from 'shoal';

const operators = { sum: allReduce<number>('sum') };
const die = () => process.kill(process.pid, 'SIGKILL');
const never = () => new Promise<never>(() => {});
const told = (task: Task) => new Promise((resolve) => task.on('message', resolve));
const driverIs = (task: Task, wanted: boolean) =>
  new Promise<void>((resolve) => task.on('driverConnection', (connected) => connected === wanted && resolve()));

function codeOf(work: () => unknown) {
  try {
    work();
  } catch (error) {
    return (error as ShoalError).code;
  }
}

const tasks = defineTasks(import.meta.url, {
  waiting: told,
  async workingAlone(task: Task, folder: string) {
    const away = driverIs(task, false);
    const pair = await task.group(operators);
    const { ops, rank, leave } = await pair.split('both', operators);
    task.sendToDriver(0);
    await away;
    for (let round = 1; round <= 50; round++) task.sendToDriver((await ops.sum(round)) / 2);
    writeFileSync(join(folder, task.id), '');
    await leave();
    await pair.split('again', operators);
    return rank === 0 ? 'early' : told(task);
  },
  async hoarding(task: Task) {
    await driverIs(task, false);
    const block = new Uint8Array(60 * 2 ** 20);
    const codes = Array.from({ length: 5 }, () => codeOf(() => task.sendToDriver(block)) ?? 'kept');
    return codes;
  },
  computing(_: Task, stopFile: string) {
    while (!existsSync(stopFile)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    return 'computed';
  },
  async throwingAlone(task: Task) {
    await driverIs(task, false);
    throw new Error('nobody was looking');
  },
  async outlasting(task: Task, rank: number) {
    const back = driverIs(task, true);
    task.sendToDriver('started');
    if (rank > 0) await back;
    task.sendToDriver('ending');
    return process.pid;
  },
  double: (_: Task, value: number) => 2 * value,
});

async function startAll(driver: Driver, ids: string[], name: keyof typeof tasks, input?: unknown, groups = []) {
  const evaluators = await driver.allocate({ count: ids.length });
  const started = evaluators.map((evaluator, at) => evaluator.submit(tasks[name], { id: ids[at], input, groups }));
  await Promise.all(started.map(({ running }) => running));
  return started;
}

const scenarios: Record<string, (driver: Driver, folder: string) => Promise<unknown>> = {
  async away(driver, folder) {
    const mistaken = driver.restart && codeOf(() => driver.groups.declare('pair', { size: 3, operators }));
    const groups = [driver.groups.declare('pair', { size: 2, operators })];
    if (!driver.restart) {
      let ready = 0;
      driver.on('taskMessage', async () => {
        await driver.store.set('ready', ++ready);
        if (ready === 2) console.log(`driver ${process.pid}`);
      });
      await startAll(driver, ['a', 'b'], 'workingAlone', folder, groups);
      return never();
    }
    const events: Record<string, unknown[]> = { a: [], b: [] };
    driver.on('taskRunning', ({ id }) => events[id].push('running'));
    driver.on('taskMessage', ({ id }, message) => events[id].push(message));
    driver.on('taskCompleted', ({ id }, result) => events[id].push(result));
    const [a, b] = (await driver.restart.completed).tasks;
    await a.result;
    const refusals = [
      mistaken,
      codeOf(() => a.evaluator.submit(tasks.waiting, { id: 'b' })),
      codeOf(() => a.evaluator.submit(tasks.waiting, { id: 'c', groups })),
    ];
    b.send('late');
    await b.result;
    return { events, refusals, ready: await driver.store.get('ready') };
  },

  async losses(driver, folder) {
    const stopFile = join(folder, 'stop');
    if (!driver.restart) {
      const [[dead, late]] = await Promise.all([
        startAll(driver, ['dead', 'late'], 'waiting'),
        startAll(driver, ['busy'], 'computing', stopFile),
      ]);
      await driver.store.set('settled', true);
      console.log(`driver ${process.pid} ${dead.evaluator.pid} ${late.evaluator.pid}`);
      return never();
    }
    const failures: string[] = [];
    driver.on('evaluatorFailed', (_, { message }) => failures.push(message));
    const { timedOut, evaluators, tasks: recovered } = await driver.restart.completed;
    const outcomes = Promise.all(recovered.map(({ result }) => result.catch(({ code }) => code)));
    writeFileSync(stopFile, '');
    return { expected: driver.restart.expectedEvaluatorIds, timedOut, evaluators, failures, outcomes: await outcomes };
  },

  async hoarding(driver) {
    if (!driver.restart) return startAll(driver, ['a'], 'hoarding').then(die);
    let messages = 0;
    driver.on('taskMessage', () => messages++);
    return { codes: await (await driver.restart.completed).tasks[0].result, messages };
  },

  async unhandled(driver) {
    if (!driver.restart) await startAll(driver, ['a'], 'throwingAlone').then(die);
    return 'all is well';
  },

  async spawning(driver) {
    const doubled = await driver.spawn(tasks.double, { count: 1, input: () => 21 });
    const heard: unknown[] = [];
    if (!driver.restart) {
      const pids: number[] = [];
      const step = async () => {
        if (pids.length < 2 || !heard.includes('completed')) return;
        await sleep(0);
        await driver.store.set('pids', pids);
        die();
      };
      driver.on('taskRunning', ({ id, evaluator }) => pids.splice(Number(id.at(-1)), 0, evaluator.pid) && step());
      driver.on('taskCompleted', () => heard.push('completed') && step());
    }
    const onMessage = (message: unknown, rank: number) => heard.push(`${rank} ${message}`);
    const pids = await driver.spawn(tasks.outlasting, { count: 2, input: (rank) => rank, onMessage });
    return { doubled, pids, earlier: await driver.store.get('pids'), last: heard.at(-1) };
  },

  async freezing(driver) {
    if (driver.restart)
      return [driver.restart.attempt, driver.restart.expectedEvaluatorIds, await driver.store.get('a')];
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    await driver.store.set('a', 'computed');
    driver.on('taskRunning', () => process.kill(process.pid, 'SIGSTOP'));
    return driver.spawn(tasks.waiting, { count: 1 });
  },

  async doomed(driver) {
    if (!driver.restart) console.log(`evaluator ${(await startAll(driver, ['a'], 'waiting'))[0].evaluator.pid}`);
    console.log(`attempt ${driver.restart?.attempt ?? 0}`);
    process.exit(0);
  },

  async endless(driver) {
    const [task] = await startAll(driver, ['a'], 'waiting');
    console.log(`pids ${process.pid} ${task.evaluator.pid}`);
    return task.result;
  },

  async throwing() {
    throw new Error('a plain failure');
  },
};

export default defineJob((driver) => scenarios[driver.args[0]](driver, driver.args[1]), {
  restarts: 2,
  recoveryTimeoutMs: Number(process.env.RECOVERY_MS ?? 30_000),
  livenessTimeoutMs: Number(process.env.LIVENESS_MS ?? 60_000),
});
