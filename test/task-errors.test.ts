import { expect, test } from 'vitest';
import { THROWN, tasks } from './jobs/stopping.ts';
import { failureOf, testDriver } from './support/driver.ts';

test('whatever a task throws, it fails with all of it that can travel', async () => {
  const driver = await testDriver();
  const [evaluator] = await driver.allocate({ count: 1 });
  const thrownBy = async (input: keyof typeof THROWN) => {
    const error = await failureOf(evaluator.submit(tasks.throwing, { id: input, input }).result);
    expect(error.code).toBe('TASK_FAILED');
    return error.cause;
  };
  expect(await thrownBy('getter')).toMatchObject({ message: 'lazy' });
  await thrownBy('proxy');
  const fields = await thrownBy('fields');
  expect(fields).toBeInstanceOf(TypeError);
  expect(fields).toMatchObject({ message: 'bad row', row: [7n], seen: new Set(['a']), cause: { status: 429 } });
  expect(await thrownBy('aggregate')).toMatchObject({ errors: [expect.any(RangeError), 'two'] });
  expect(await thrownBy('object')).toEqual(THROWN.object());
});

test('an unhandled rejection is blamed on the task that left it, or on none', async () => {
  const driver = await testDriver();
  const own = await failureOf(driver.spawn(tasks.leaveRejection, { count: 1 }));
  expect(own).toMatchObject({ taskId: 'leaveRejection-0', message: expect.stringContaining('never awaited') });

  const [evaluator] = await driver.allocate({ count: 1 });
  await evaluator.submit(tasks.leaveTrap, { id: 'careless' }).result;
  const stale = await failureOf(evaluator.submit(tasks.springTrap, { id: 'innocent' }).result);
  expect(stale.message).toMatch(/^evaluator-2 .* left behind .*an earlier task/);
  expect(stale.taskId).toBeUndefined();
});
