import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hosts } from 'shoal';
import { expect, test } from 'vitest';
import { tasks } from './jobs/staging.ts';
import { testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { LOCAL_LAUNCHER } from './support/launcher.ts';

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

test('a task that floods its output on another host waits for the driver, and no line is lost', async () => {
  const driver = await testDriver({ runtime: hosts(['a'], { launcher: [LOCAL_LAUNCHER] }) });
  const [evaluator] = await driver.allocate({ count: 1 });
  const input = { lines: 1500, marker: join(testFolder(), 'printed') };
  const task = evaluator.submit(tasks.flooding, { id: 'flood', input });
  await task.running;

  task.send('go');
  holdThread(800);
  expect(existsSync(input.marker)).toBe(false);
  await task.result;
  await evaluator.close();
  const expected = Array.from({ length: input.lines }, (_, line) => `[flood] ${line}`);
  expect(driver.log.map((line) => line.trimEnd())).toEqual(expected);
});
