import { expect, test } from 'vitest';
import { tasks } from './jobs/staging.ts';
import { failureOf, testDriver } from './support/driver.ts';

test('when the process of the threads is killed, all of them fail, and the next ones get a new process', async () => {
  const driver = await testDriver({ isolation: 'thread' });
  const evaluators = await driver.allocate({ count: 2 });
  const sleepers = evaluators.map((evaluator) => evaluator.submit(tasks.sleeping, { id: evaluator.id }));
  const failures = Promise.all(sleepers.map(({ result }) => failureOf(result)));
  await Promise.all(sleepers.map(({ running }) => running));

  process.kill(evaluators[0].pid, 'SIGKILL');
  const killed = { code: 'EVALUATOR_FAILED', message: expect.stringContaining('SIGKILL') };
  expect(await failures).toMatchObject([killed, killed]);
  expect(await driver.spawn(tasks.echo, { count: 2, input: (rank) => rank })).toEqual([0, 1]);
});

test('long lines that threads print at once arrive whole', async () => {
  const driver = await testDriver({ isolation: 'thread' });
  const letters = ['a', '"', 'x😀', '\u0001'];
  await driver.spawn(tasks.shouting, { count: letters.length, input: (rank) => letters[rank] });
  const lines = letters.map((letter, rank) => `[shouting-${rank}] ${letter.repeat(300_000 / letter.length)}`);
  const counts = () => lines.map((line) => driver.log.filter((other) => other === line).length);
  await expect.poll(counts, { timeout: 20_000 }).toEqual([20, 20, 20, 20]);
});
