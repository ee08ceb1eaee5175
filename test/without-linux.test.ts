// The fallbacks that macOS takes. Those of cgroups and of the state directory's lock are tested beside their source.
import { isLinux } from '@shoal/base';
import { afterEach, expect, test, vi } from 'vitest';
import { tasks as stopping } from './jobs/stopping.ts';
import { operators, tasks } from './jobs/without-linux.ts';
import { testDriver } from './support/driver.ts';
import { expectGone } from './support/processes.ts';

afterEach(() => void vi.unstubAllEnvs());

test.runIf(isLinux())('with the check on, processes use what only Linux has', async () => {
  const results = await (await testDriver()).spawn(tasks.sum, { count: 2, operators });
  expect(new Set(results.flatMap(({ means }) => means))).toEqual(new Set(['abstract socket', 'memfd']));
});

test.each(['process', 'thread'] as const)('with it off, each %s sums without any of that', async (isolation) => {
  vi.stubEnv('SHOAL_NO_LINUX', '1');
  const results = await (await testDriver({ isolation })).spawn(tasks.sum, { count: 3, operators });
  expect(results).toEqual(Array(3).fill({ values: [6], means: [] }));
});

test("with it off, threads' descendants end with the last thread, though the driver goes on", async () => {
  vi.stubEnv('SHOAL_NO_LINUX', '1');
  const driver = await testDriver({ isolation: 'thread' });
  const families = await driver.spawn(stopping.startFamily, { count: 2, input: () => false });
  await expectGone(families.flat());
});
