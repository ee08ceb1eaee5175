import { expect, test } from 'vitest';
import { scattered, spellings } from './jobs/data-maps.ts';
import { failureOf, testDriver } from './support/driver.ts';

test.each([0, 1, 2, 3])("a map of length %i hears its own call's cancellation, and no other", async (length) => {
  const data = await (await testDriver({ isolation: 'inline' })).load(spellings[length], [{ spec: 0 }]);
  for (const order of ['report', 'keep', 'listen', 'report'] as const) await data.run(order);
  const aborter = new AbortController();
  const cancelled = [1, 2, 3].map(() => failureOf(data.run('wait', { signal: aborter.signal })));
  data.run('wait').catch(() => {});
  expect(await data.run('report')).toEqual({ waiting: 4, aborted: 0, keptAborted: 0, listeners: 0 });
  aborter.abort();
  await Promise.all(cancelled);
  await data.run('report');
  expect(await data.run('report')).toEqual({ waiting: 4, aborted: 3, keptAborted: 0, listeners: 0 });
});

test('large results of an async map do not pile up', async () => {
  const partitions = Array.from({ length: 600 }, (_, spec) => ({ spec }));
  const data = await (await testDriver({ isolation: 'inline' })).load(scattered, partitions, { count: 1 });
  const [count, mostHeld] = await data.run(2 ** 16);
  expect(count).toBe(600);
  expect(mostHeld).toBeLessThan(100);
});
