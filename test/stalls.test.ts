import { defineJob, runJob } from 'shoal';
import { beforeEach, describe, expect, test } from 'vitest';
import { tasks } from './jobs/operator-mistakes.ts';
import { operatorsWith } from './jobs/operator-set.ts';
import { failureOf } from './support/driver.ts';
import { SETTINGS, warmEvaluators } from './support/warm-evaluators.ts';

describe.each(SETTINGS)('under $isolation, with $tuning', ({ isolation, window, tuning }) => {
  const options = { isolation, tuning, stallMs: 100, deadlockMs: 250 };
  const warm = warmEvaluators(2, options);
  const logged = () => expect.poll(() => warm.log.join('\n'), { timeout: 30_000 });
  beforeEach(() => {
    warm.log.length = 0;
  });

  test('calls made in opposite orders are reported as a cycle, and then fail', async () => {
    const outcomes = await warm.run(tasks.crossed, 2, false);
    const facts = [
      /m0 waits for m1 in \w+\.loss, round 0/,
      /m1 waits for m0 in \w+\.accuracy, round 0/,
      /cycle: m0 -> m1 -> m0/,
    ];
    for (const fact of facts) await logged().toMatch(fact);
    expect(outcomes).toMatchObject([
      { code: 'DEADLOCK', operator: 'loss' },
      { code: 'DEADLOCK', operator: 'accuracy' },
    ]);
    for (const fact of facts) expect(outcomes[0].message).toMatch(fact);
  });

  test('the same calls succeed when made together', async () => {
    expect((await warm.run(tasks.crossed, 2, true)).flat()).toEqual([2, 2, 2, 2]);
  });

  describe.runIf(window === 'default')('waits that are no cycle', () => {
    test('a task that awaits something else is waited for, even with a send under way', async () => {
      expect(await warm.run(tasks.dawdles, 2, 3 * options.deadlockMs)).toEqual([0, 3 * 2 ** 20]);
      expect(warm.log.join('\n')).not.toContain('cycle');
    });

    test('a group that is short of members is reported, and starts once it is full', async () => {
      const groups = [warm.declare(2, { root: 'm1' })];
      const submit = (rank: number) =>
        warm.evaluators[rank].submit(tasks.waitsForStart, { id: `m${rank}`, groups }).result;
      const first = submit(0);
      await logged().toMatch(
        /m0 waits for (\w+) to start: \1 has 1 of the 2 members that it needs, and lacks its root m1/,
      );
      expect(await Promise.all([first, submit(1)])).toEqual(Array(2).fill({ value: groups[0].name }));
    });

    test('a wait that comes back is reported again', async () => {
      for (const _ of [1, 2]) {
        warm.log.length = 0;
        const group = warm.driver.groups.declare('again', { size: 2, operators: operatorsWith() });
        const { result } = warm.evaluators[0].submit(tasks.waitsForStart, { id: 'm0', groups: [group] });
        await logged().toContain('m0 waits for again to start');
        group.remove();
        expect(await result).toMatchObject({ code: 'GROUP_ENDED' });
      }
    });

    test("a group's timeoutMs bounds the wait for it to start", async () => {
      const groups = [warm.declare(2, { timeoutMs: 20 })];
      const outcome = await warm.evaluators[0].submit(tasks.waitsForStart, { id: 'm0', groups }).result;
      expect(outcome).toMatchObject({ code: 'TIMEOUT', group: groups[0].name });
      expect(outcome.message).toContain('waiting for the group to start');
    });

    test('a job whose main has returned with a group half full fails and says why', async () => {
      const job = defineJob(async (driver) => {
        const groups = [driver.groups.declare('half', { size: 2, operators: operatorsWith() })];
        const [evaluator] = await driver.allocate({ count: 1 });
        evaluator.submit(tasks.waitsForStart, { id: 'alone', groups });
      });
      const error = await failureOf(runJob(job, { ...options, logger: { info() {}, warn() {} } }));
      expect(error).toMatchObject({ code: 'JOB_STUCK', group: 'half' });
      expect(error.message).toContain('half has 1 of the 2 members that it needs');
    });
  });
});
