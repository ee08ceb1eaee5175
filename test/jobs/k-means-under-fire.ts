// The k-means example, with an evaluator killed in round 0 and the driver in round 2.
import { setTimeout } from 'node:timers/promises';
import { defineJob } from 'shoal';
import kMeans from '../../examples/k-means.ts';
import { watchRounds } from './watch-rounds.ts';

export default defineJob(async (driver) => {
  watchRounds(driver, async (data, round) => {
    console.error(`update of round ${round}`);
    await driver.store.set(
      `pids ${driver.restart?.attempt ?? 0}`,
      data.evaluators.map(({ pid }) => pid),
    );
    if (round === 0) process.kill(data.evaluators[0].pid, 'SIGKILL');
    if (round === 2 && !driver.restart) process.kill(process.pid, 'SIGKILL');
  });
  const centres = await kMeans.main(driver);
  const { evaluators, tasks } = (await driver.restart?.completed) ?? {};
  // The first driver's evaluators must go while the job still runs.
  for (const pid of (await driver.store.get('pids 0')) as number[]) while (isAlive(pid)) await setTimeout(10);
  return { centres, attempt: driver.restart?.attempt, recovered: [evaluators, tasks] };
}, kMeans.options);

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
