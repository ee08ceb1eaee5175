// Empty tasks, one after another, on one evaluator. Argument: the method.
import { strictEqual } from 'node:assert';
import { defineJob, defineTasks } from 'shoal';
import { ALONE, timeCalls } from '../workload/timing.ts';

export const tasks = defineTasks(import.meta.url, { empty: () => 1 });

export default defineJob(async (driver) => {
  const [evaluator] = await driver.allocate({ count: 1 });
  let serial = 0;
  const call = (): Promise<number> => evaluator.submit(tasks.empty, { id: `task-${serial++}` }).result;
  return timeCalls(ALONE, { call, check: (result) => strictEqual(result, 1) }, JSON.parse(driver.args[0]), true);
});
