import { encode } from '@shoal/codec';
import { expect, test } from 'vitest';
import { defineTasks } from './definitions.ts';
import { type TaskHost, TaskRun } from './task-run.ts';

const { deaf } = defineTasks(import.meta.url, { deaf: () => new Promise(() => {}) });

test('a task that never listens fails once 2 GiB of messages wait for it', async () => {
  const run = new TaskRun({ taskId: 'deaf', address: deaf, input: encode(0), groups: [] }, {
    send() {},
  } as never as TaskHost);
  let failure: unknown;
  const outcome = run.run().catch((error) => {
    failure = error;
  });
  const message = new Uint8Array(2 ** 26 - 512);
  for (let count = 0; count < 32; count++) run.message(message);
  await new Promise(setImmediate);
  expect(failure).toBeUndefined();
  run.message(new Uint8Array(1));
  await outcome;
  expect(failure).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining("task.on('message'") });
});
