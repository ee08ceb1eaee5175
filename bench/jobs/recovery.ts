// Kills a member of an elastic group, or the driver, again and again. Arguments: 'member' or 'driver', and how often.
import { strictEqual } from 'node:assert';
import { EventEmitter, once } from 'node:events';
import { allReduce, type Driver, defineJob, defineTasks, ShoalError, type SubmittedTask, type Task } from 'shoal';

/** Microseconds from each kill. */
export type Recoveries = Partial<Record<'error' | 'round' | 'driver', number[]>>;

const MEMBERS = 4;
const operators = { sum: allReduce<number>('sum') };

/** The system's monotonic clock, which all processes share. */
const micros = (): number => Number(process.hrtime.bigint() / 1000n);

const tasks = defineTasks(import.meta.url, {
  async summing(task: Task<'ping', [event: string, at: number]>) {
    task.on('message', () => task.sendToDriver(['pong', micros()]));
    const { signal } = task;
    for (let group = await task.group(operators); !signal.aborted; group = await group.regroup()) {
      try {
        for (let round = 0; !signal.aborted; round++) {
          strictEqual(await group.ops.sum(1), MEMBERS);
          if (round === 0) task.sendToDriver(['round', micros()]);
        }
      } catch (error) {
        if (!(error instanceof ShoalError)) throw error;
        task.sendToDriver(['error', micros()]);
      }
    }
  },
});

/** Returns a function that waits for `count` reports of an event, and gives the time of the last. */
function reportsTo(driver: Driver): (event: string, count: number) => Promise<number> {
  const arrivals = new EventEmitter();
  const times: Record<string, number[]> = { round: [], error: [], pong: [] };
  driver.on('taskMessage', (_, message) => {
    const [event, at] = message as [string, number];
    times[event].push(at);
    arrivals.emit('report');
  });
  return async (event, count) => {
    while (times[event].length < count) await once(arrivals, 'report');
    return Math.max(...times[event].splice(0));
  };
}

export default defineJob(async (driver): Promise<Recoveries> => {
  const [victim, kills] = [driver.args[0], Number(driver.args[1])];
  const lastOf = reportsTo(driver);
  driver.on('taskFailed', (_, error) => {
    if (error.code === 'TASK_FAILED') throw error;
  });
  const groups = [driver.groups.declare('sums', { size: MEMBERS, operators, elastic: { min: MEMBERS } })];
  const start = async (rank: number): Promise<SubmittedTask> =>
    (await driver.allocate({ count: 1 }))[0].submit(tasks.summing, { id: `member-${rank}`, groups });
  const members =
    (await driver.restart?.completed)?.tasks ??
    (await Promise.all(Array.from({ length: MEMBERS }, (_, rank) => start(rank))));
  if (!driver.restart) await lastOf('round', MEMBERS);

  const killMembers = async (): Promise<Recoveries> => {
    const found = { error: [] as number[], round: [] as number[] };
    for (let kill = 0; kill < kills; kill++) {
      const rank = kill % MEMBERS;
      const killedAt = micros();
      process.kill(members[rank].evaluator.pid, 'SIGKILL');
      members[rank] = await members[rank].result
        .then(undefined, () => start(rank))
        .then((task) => task as SubmittedTask);
      found.error.push((await lastOf('error', MEMBERS - 1)) - killedAt);
      found.round.push((await lastOf('round', MEMBERS)) - killedAt);
    }
    return found;
  };
  const killDriver = async (): Promise<Recoveries> => {
    const times = ((await driver.store.get('times')) ?? []) as number[];
    for (const member of members) member.send('ping');
    await lastOf('pong', MEMBERS);
    if (driver.restart) times.push(micros() - ((await driver.store.get('killedAt')) as number));
    if (times.length === kills) return { driver: times };
    await Promise.all([driver.store.set('times', times), driver.store.set('killedAt', micros())]);
    process.kill(process.pid, 'SIGKILL');
    return new Promise(() => {});
  };
  const found = await (victim === 'driver' ? killDriver() : killMembers());
  for (const member of members) member.close();
  return found;
});
