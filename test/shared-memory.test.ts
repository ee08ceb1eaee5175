import { local } from 'shoal';
import { expect, test } from 'vitest';
import { operators, tasks } from './jobs/sharing.ts';
import { testDriver } from './support/driver.ts';

test.each([
  ['thread', [3, 2, 3, 2, 3]],
  ['process', [1, 1, 1, 1, 1]],
  ['inline', [1, 1, 1, 1, 1]],
] as const)('under %s, a shared broadcast leaves these members on each copy: %j', async (isolation, sharers) => {
  const driver = await testDriver({ isolation, runtime: local({ locations: ['/a', '/b'] }) });
  const results = await driver.spawn(tasks.share, { count: 5, operators, input: () => 700_001 });
  expect(results).toEqual(sharers.map((count) => ({ sharers: count, intact: true })));
});

test.each(['thread', 'process'] as const)('under %s, shared copies that nobody holds are freed', async (isolation) => {
  const driver = await testDriver({ isolation });
  const growth = await driver.spawn(tasks.shareInLoop, { count: 2, operators, input: () => 100 });
  expect(Math.max(...growth)).toBeLessThan(50);
});

test.each([1, 2])('a tight loop of calls among %i threads lets timers run', async (count) => {
  const driver = await testDriver({ isolation: 'thread' });
  const rounds = await driver.spawn(tasks.tightLoop, { count, operators });
  expect(new Set(rounds).size).toBe(1);
  expect(rounds[0]).toBeGreaterThan(0);
});
