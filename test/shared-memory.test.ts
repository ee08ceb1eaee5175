import { execFileSync } from 'node:child_process';
import { isLinux } from '@shoal/base';
import { local } from 'shoal';
import { describe, expect, test } from 'vitest';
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

test('a small shared broadcast does not wait for the threads that receive it', async () => {
  const driver = await testDriver({ isolation: 'thread', stallMs: 100, deadlockMs: 300 });
  expect(await driver.spawn(tasks.shareAhead, { count: 3, operators })).toEqual([[7], [7], [7]]);
});

test.each(['thread', 'process'] as const)('under %s, shared copies that nobody holds are freed', async (isolation) => {
  const driver = await testDriver({ isolation });
  const growth = await driver.spawn(tasks.shareInLoop, { count: 2, operators, input: () => 100 });
  expect(Math.max(...growth)).toBeLessThan(50);
});

test.each(['thread', 'process'] as const)('under %s, values that are written once reach all', async (isolation) => {
  const driver = await testDriver({ isolation });
  expect(await driver.spawn(tasks.gatherInBursts, { count: 3, operators })).toEqual([[], [], []]);
});

test.each([1, 2])('a tight loop of calls among %i threads lets timers run', async (count) => {
  const driver = await testDriver({ isolation: 'thread' });
  const rounds = await driver.spawn(tasks.tightLoop, { count, operators });
  expect(new Set(rounds).size).toBe(1);
  expect(rounds[0]).toBeGreaterThan(0);
});

describe.runIf(isLinux())('between processes', () => {
  async function startOn(evaluators, driver, task, input?: unknown) {
    const groups = [
      driver.groups.declare(`group of ${evaluators.map(({ id }) => id)} ${input}`, {
        size: evaluators.length,
        operators,
      }),
    ];
    return evaluators.map((evaluator, rank) => evaluator.submit(task, { id: `m${rank}`, groups, input }).result);
  }

  test.each([
    ['by default', {}, false, true],
    ['unless tuning says no', { sharedMemory: false }, false, false],
    ['unless the system refuses it', {}, true, false],
  ])('memory is mapped %s', async (_, tuning, limited, isMapped) => {
    const driver = await testDriver({ tuning });
    const evaluators = await driver.allocate({ count: 2 });
    for (const { pid } of limited ? evaluators : []) execFileSync('prlimit', [`--pid=${pid}`, '--fsize=1000000']);
    expect(await Promise.all(await startOn(evaluators, driver, tasks.mappings))).toEqual(
      Array(2).fill({ most: 1, isMapped }),
    );
  });

  test('a member that is killed in the middle of its writes harms nobody, and its memory is given back', async () => {
    const driver = await testDriver();
    const [survivor, ...victims] = await driver.allocate({ count: 4 });
    let kill = () => {};
    driver.on('taskMessage', ({ id }) => id === 'm1' && kill());
    for (const [index, victim] of victims.entries()) {
      kill = () => setTimeout(() => process.kill(victim.pid, 'SIGKILL'), 3 * index);
      const [outcome, killed] = await startOn(
        [survivor, victim],
        driver,
        tasks.sumUntilFailure,
        [3, 40_000, 2 ** 21][index],
      );
      await killed.catch(() => {});
      expect(['MEMBER_FAILED', 'GROUP_BROKEN']).toContain(await outcome);
    }
    await expect.poll(() => survivor.submit(tasks.isMapped, { id: 'look' }).result).toBe(false);
  });

  test('a member that waits burns nothing, and an array that is detached in a call fails that call', async () => {
    const driver = await testDriver();
    const evaluators = await driver.allocate({ count: 2 });
    const [share] = await Promise.all(await startOn(evaluators, driver, tasks.waitIdly));
    expect(share).toBeLessThan(0.2);
    for (const option of ['into', 'borrow']) {
      const outcomes = await Promise.allSettled(await startOn(evaluators, driver, tasks.detach, option));
      expect(outcomes[0]).toMatchObject({ value: { code: 'GROUP_BROKEN' } });
      expect(outcomes[1].value?.value).toBeUndefined();
    }
  });
});
