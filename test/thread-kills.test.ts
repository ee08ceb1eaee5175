import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { isLinux } from '@shoal/base';
import { expect, test } from 'vitest';
import { tasks } from './jobs/stopping.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { expectGone, isAlive } from './support/processes.ts';

test.runIf(isLinux())("a thread's descendants end with it, and no other's do", async () => {
  const driver = await testDriver({ isolation: 'thread' });
  const [closed, killed, kept] = await driver.allocate({ count: 3 });
  const familyOf = (evaluator, spin: boolean) =>
    new Promise<number[]>((onMessage) => {
      void evaluator.submit(tasks.startFamily, { id: evaluator.id, input: spin, onMessage }).result;
    });
  const families = await Promise.all([familyOf(closed, false), familyOf(killed, true), familyOf(kept, false)]);
  killed.kill();
  await closed.close();
  await expectGone([...families[0], ...families[1]]);
  expect(families[2].map(isAlive)).toEqual([true, true]);
  // Only the end of the process removes the zombies that the killed thread could not reap.
  await kept.close();
  await expectGone([...families[2], kept.pid]);
});

test('threads that are stopped in blocking calls take no other with them', async () => {
  const fifo = join(testFolder(), 'fifo');
  execFileSync('mkfifo', [fifo]);
  const driver = await testDriver({ isolation: 'thread', graceMs: 200 });
  const [evaluator] = await driver.allocate({ count: 1 });
  const bystander = evaluator.submit(tasks.answer, { id: 'bystander' });
  const abortBlocked = (input?: string) => {
    const aborter = new AbortController();
    const { signal } = aborter;
    return failureOf(
      driver.spawn(tasks.block, { count: 1, input: () => input, signal, onMessage: () => aborter.abort() }),
    );
  };
  expect(await Promise.all([abortBlocked(), abortBlocked(fifo)])).toMatchObject([
    { code: 'ABORTED' },
    { code: 'ABORTED' },
  ]);
  bystander.send('unharmed');
  expect(await bystander.result).toBe('unharmed');
  await evaluator.close();
  await expectGone([evaluator.pid]);
});
