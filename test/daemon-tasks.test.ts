import { defineJob, runJob } from 'shoal';
import { expect, test } from 'vitest';
import { tasks } from './jobs/daemon-neighbours.ts';
import { summing } from './jobs/data-steps.ts';
import { failureOf } from './support/driver.ts';

test("a task and a group named like a data set's are ordinary, even beside one", async () => {
  const heard: string[] = [];
  const job = defineJob(async (driver) => {
    driver.on('taskRunning', ({ id }) => heard.push(id));
    await driver.load(summing, [{ spec: 1 }]);
    const id = 'data-set@evaluator-1';
    const groups = [driver.groups.declare(id, { size: 1, operators: {} })];
    const [evaluator] = await driver.allocate({ count: 1 });
    evaluator.submit(tasks.failing, { id, groups });
  });
  const error = await failureOf(runJob(job, { isolation: 'inline', logger: { info() {}, warn() {} } }));
  expect(error.message).toBe('data-set@evaluator-1 failed: on purpose');
  expect(heard).toEqual(['data-set@evaluator-1']);
});
