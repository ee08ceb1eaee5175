import { constants } from 'node:perf_hooks';
import { expect, test } from 'vitest';
import { operators, tasks } from './jobs/collecting.ts';
import { testDriver } from './support/driver.ts';

test.each([
  ['process', [], 'undefined'],
  ['process', ['--expose-gc'], 'function'],
  ['thread', [], 'undefined'],
] as const)('under %s with flags %j, results are scavenged, and gc stays %s', async (isolation, execArgv, type) => {
  const driver = await testDriver({ isolation, execArgv });
  const seen = { forced: [constants.NODE_PERFORMANCE_GC_MINOR], gc: [type, type] };
  expect(await driver.spawn(tasks.dropResults, { count: 2, operators })).toEqual([seen, seen]);
});

test.each(['process', 'thread'] as const)('under %s, a gc by another name is used, and keeps it', async (isolation) => {
  const driver = await testDriver({ isolation, execArgv: ['--expose-gc-as=collect'] });
  const seen = { forced: [constants.NODE_PERFORMANCE_GC_MINOR], gc: ['function', 'function'] };
  expect(await driver.spawn(tasks.dropResults, { count: 2, operators, input: () => 'collect' })).toEqual([seen, seen]);
});

test.each(['process', 'thread'] as const)(
  'under %s, a job runs with frozen flags and intrinsics',
  async (isolation) => {
    const execArgv = ['--freeze-flags-after-init', '--frozen-intrinsics', '--no-warnings'];
    const driver = await testDriver({ isolation, execArgv });
    const seen = { forced: [], gc: ['undefined', 'undefined'] };
    expect(await driver.spawn(tasks.dropResults, { count: 2, operators })).toEqual([seen, seen]);
  },
);

test('a program that runs its tasks inline has no collection forced on it', async () => {
  const driver = await testDriver({ isolation: 'inline' });
  const results = await driver.spawn(tasks.dropResults, { count: 2, operators });
  expect(results.flatMap(({ forced }) => forced)).toEqual([]);
});
