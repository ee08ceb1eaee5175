// The job that chaos runs by default: an elastic group that checks every sum, and a driver that checks every message.
// It ends when the file named by its first argument appears. Any wrong value fails it.
import { deepStrictEqual, strictEqual } from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { allGather, allReduce, type Driver, defineJob, defineTasks, type Group, ShoalError, type Task } from 'shoal';
import type { Health, Member } from './health.ts';

const IDS = ['w0', 'w1', 'w2', 'w3'];
const LENGTHS = [1, 1000, 70_000];
const ROUND_PAUSE_MS = 10;
const REPORT_EVERY_ROUNDS = 3;
const LOSSES = ['MEMBER_FAILED', 'GROUP_BROKEN', 'STALE_GROUP'];

const operators = { sum: allReduce<Float64Array>('sum'), meet: allGather<Salted>() };

/** The salt differs between epochs and rounds, so that a stale frame spoils a sum. */
type Salted = Member & { readonly salt: number };
type Report = Omit<Health, 'driverPid'> & { readonly number: number };

async function playRound(group: Group<typeof operators>, id: string, round: number): Promise<Member[]> {
  const salt = Math.floor(Math.random() * 2 ** 30);
  const members = await group.ops.meet({ id, pid: process.pid, parentPid: process.ppid, salt });
  deepStrictEqual(
    members.map((member) => member.id),
    [...group.members],
  );
  const values = new Float64Array(LENGTHS[round % LENGTHS.length]).map((_, index) => salt + index);
  const sum = await group.ops.sum(values);
  const salts = members.reduce((total, member) => total + member.salt, 0);
  strictEqual(sum.length, values.length);
  strictEqual(
    sum.findIndex((value, index) => value !== salts + index * members.length),
    -1,
  );
  return members;
}

const tasks = defineTasks(import.meta.url, {
  async work(task: Task<number, Report>) {
    let sent = 0;
    let echoed = 0;
    task.on('message', (number) => strictEqual(number, ++echoed));
    let group = await task.group(operators);
    while (!task.signal.aborted) {
      try {
        for (let round = 0; group.joiners === 0 && !task.signal.aborted; round++) {
          const startedAt = Date.now();
          const members = await playRound(group, task.id, round);
          if (round % REPORT_EVERY_ROUNDS === 0) task.sendToDriver({ number: ++sent, startedAt, members });
          await sleep(ROUND_PAUSE_MS);
        }
      } catch (error) {
        if (!(error instanceof ShoalError && LOSSES.includes(error.code))) throw error;
      }
      group = await group.regroup();
    }
  },
});

/** Every message must come once and in order, however often the driver dies, and is echoed under the same rule. */
async function checkMessages(driver: Driver): Promise<void> {
  const counts = ((await driver.store.get('counts')) ?? {}) as Record<string, number>;
  driver.on('evaluatorFailed', ({ id }) => delete counts[id]);
  driver.on('taskMessage', (task, message) => {
    const { number, startedAt, members } = message as Report;
    strictEqual(number, (counts[task.evaluator.id] ?? 0) + 1);
    counts[task.evaluator.id] = number;
    task.send(number);
    const health: Health = { driverPid: process.pid, startedAt, members };
    if (members.length === IDS.length) console.log(`healthy ${JSON.stringify(health)}`);
    return driver.store.set('counts', counts);
  });
}

export default defineJob(
  async (driver) => {
    const [stopFile, ...hosts] = driver.args;
    console.log(`driver ${process.pid}`);
    const groups = [driver.groups.declare('chaos', { size: IDS.length, operators, elastic: { min: 2 } })];
    driver.on('taskFailed', (_, error) => {
      if (error.code !== 'EVALUATOR_FAILED' && !existsSync(stopFile)) throw error;
    });
    await checkMessages(driver);
    const recovered = (await driver.restart?.completed)?.tasks ?? [];
    const stopped = (async (): Promise<void> => {
      while (!existsSync(stopFile)) await sleep(50);
    })();

    const keepRunning = async (id: string, index: number): Promise<void> => {
      const request = { count: 1, hosts: hosts.length > 0 ? [hosts[index % hosts.length]] : undefined };
      for (let task = recovered.find((task) => task.id === id); task || !existsSync(stopFile); task = undefined) {
        task ??= (await driver.allocate(request).catch(() => []))[0]?.submit(tasks.work, { id, groups });
        if (task) await Promise.race([task.result.catch(() => {}), stopped.then(() => task?.close())]);
        await task?.evaluator.close();
      }
    };
    await Promise.all(IDS.map(keepRunning));
    return driver.restart?.attempt ?? 0;
  },
  { restarts: 1_000_000, livenessTimeoutMs: Number(process.env.CHAOS_LIVENESS_MS) },
);
