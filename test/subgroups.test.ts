import { describe, expect, test } from 'vitest';
import { tasks } from './jobs/subgroups.ts';
import { warmEvaluators } from './support/warm-evaluators.ts';

describe.each(['process', 'thread'] as const)('under %s', (isolation) => {
  const warm = warmEvaluators(4, { isolation, stallMs: 100, deadlockMs: 300 });
  const { run } = warm;

  test('subgroups nest, and rank their members by order', async () => {
    expect((await run(tasks.halve, 4))[0]).toEqual([
      ['/0:all', ['m3', 'm2', 'm1', 'm0']],
      ['/0:all/0:0', ['m0', 'm1']],
    ]);
  });

  test('a number and a string are different keys, and a member without one joins nothing', async () => {
    expect(await run(tasks.byKeys, 4, [1, '1', undefined, 1])).toEqual([['m0', 'm3'], ['m1'], undefined, ['m0', 'm3']]);
  });

  test.each([Number.NaN, null, 'k'.repeat(201)])('a bad key is refused, and nobody waits for it (%#)', async (key) => {
    expect(await run(tasks.byKeys, 2, [0, key])).toMatchObject([
      { code: 'GROUP_BROKEN', taskId: 'm1' },
      { code: 'INVALID_ARGUMENT' },
    ]);
  });

  test('operators that differ under one key are named', async () => {
    const message = expect.stringContaining('m1 passed other operators than m0 for the key 0: "sum" is declared as');
    expect(await run(tasks.otherOperators, 2)).toMatchObject(Array(2).fill({ code: 'OPERATOR_MISMATCH', message }));
  });

  test('a member that never splits is the one that is waited for', async () => {
    const [{ code, message }] = await run(tasks.neverSplits, 3);
    expect(code).toBe('DEADLOCK');
    expect(message).toMatch(/m[01] and m[01] wait for m2 in \w+\.split, round 0/);
  });

  test('leaving is as returning for that group, and changes no other', async () => {
    expect(await run(tasks.leaveEarly, 2)).toEqual([
      [2, 'MEMBER_FINISHED', 2],
      [2, 'CALL_PENDING', 'STALE_GROUP', 2],
    ]);
  });

  test('a subgroup fails with its own members only', async () => {
    const [even, odd, ...rest] = warm.start(tasks.oneHalfFails, 4);
    await Promise.allSettled(rest);
    expect([await even, await odd]).toMatchObject([{ value: 2 }, { code: 'MEMBER_FAILED', taskId: 'm3' }]);
  });

  test.runIf(isolation === 'process')('a thousand splits and leaves leak nothing', async () => {
    // One membership that was kept for each would be many times this.
    for (const growth of await run(tasks.inLoop, 2)) expect(growth).toBeLessThan(1_000_000);
  });
});
