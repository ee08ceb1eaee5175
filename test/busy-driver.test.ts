import { expect, test } from 'vitest';
import { tasks } from './jobs/staging.ts';
import { testDriver } from './support/driver.ts';

function holdThread(ms: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

test('time that the driver spends computing is not held against what it has told to stop', async () => {
  const driver = await testDriver({ isolation: 'thread' });
  const [killed, closed, bystander] = await driver.allocate({ count: 3 });
  const failed: string[] = [];
  driver.on('evaluatorFailed', ({ id }) => failed.push(id));
  const resumable = closed.submit(tasks.resumable, { id: 'work', input: 41 });
  await resumable.running;

  killed.kill();
  resumable.close({ graceMs: 2000 });
  holdThread(2100);
  expect(await resumable.result).toBe(42);
  expect(await bystander.submit(tasks.echo, { id: 'echo', input: 1 }).result).toBe(1);
  expect(await closed.submit(tasks.echo, { id: 'again', input: 2 }).result).toBe(2);
  await expect.poll(() => failed, { timeout: 10_000 }).toEqual([killed.id]);
});
