/** @module-tag long */
import type { DataSet } from 'shoal';
import { describe, expect, test } from 'vitest';
import { scaling, summing } from './jobs/data-steps.ts';
import { shoal } from './support/command.ts';
import { failureOf, testDriver } from './support/driver.ts';

type Sums = DataSet<unknown, unknown, unknown>;

/** Adds the data's sum four times, and runs `before` ahead of each. */
const train = (data: Sums, initial: number, before?: (round: number) => unknown, signal?: AbortSignal) =>
  data.iterate({
    initial,
    signal,
    checkpoint: 'fit',
    async update(state, sum, round) {
      await before?.(round);
      return { state: Number(state) + Number(sum), done: round === 3 };
    },
  });

function failInRound2(round: number): void {
  if (round === 2) throw new Error('not now');
}

async function setUp() {
  const driver = await testDriver({ isolation: 'inline' });
  const load = (spec: unknown) => driver.load(summing, [{ spec }]);
  return { driver, load, data: await load(1) };
}

describe('the checkpoint of an iteration that failed', () => {
  test('does not serve another initial state, other data or reloaded data', async () => {
    const { driver, load, data } = await setUp();
    await failureOf(train(data, 10, failInRound2));
    expect(await train(data, 20)).toBe(24);
    expect(driver.log.join('\n')).toContain('not resuming "fit"');
    await failureOf(train(data, 10, failInRound2));
    expect(await train(await load(5), 10)).toBe(30);
    await failureOf(train(data, 10, failInRound2));
    await data.reload([{ spec: 1 }]);
    const rounds: number[] = [];
    expect(await train(data, 10, (round) => rounds.push(round))).toBe(14);
    expect(rounds).toEqual([0, 1, 2, 3]);
  });

  test('serves the same data loaded again, unless it is deleted', async () => {
    const { driver, load, data } = await setUp();
    const rounds: number[] = [];
    await failureOf(train(data, 10, failInRound2));
    expect(await train(await load(1), 10, (round) => rounds.push(round))).toBe(14);
    await failureOf(train(data, 10, failInRound2));
    await driver.store.delete('fit');
    expect(await train(data, 10, (round) => rounds.push(round))).toBe(14);
    expect(rounds).toEqual([2, 3, 0, 1, 2, 3]);
  });

  test('holds no state from after a reload', async () => {
    const { load, data } = await setUp();
    await failureOf(train(data, 10, (round) => (round === 0 ? data.reload([{ spec: 100 }]) : failInRound2(round))));
    expect(await train(await load(1), 10)).toBe(14);
  });

  test('is not touched by an update that outlives its abort', async () => {
    const { driver, data } = await setUp();
    const aborter = new AbortController();
    let resume = () => {};
    const stall = () =>
      new Promise<void>((resolve) => {
        resume = resolve;
        aborter.abort();
      });
    await failureOf(train(data, 10, (round) => round === 2 && stall(), aborter.signal));
    await failureOf(train(data, 20, (round) => (round === 1 ? resume() : failInRound2(round))));
    expect(await driver.store.get('fit')).toMatchObject({ round: 2, state: 22 });
  });

  test('serves a second attempt although update changes the state in place', async () => {
    const data = await (await setUp()).driver.load(scaling, [{ spec: 2 }]);
    const initial = new Float64Array(1024).fill(1);
    const attempt = (before?: (round: number) => void) =>
      data.iterate({
        initial,
        checkpoint: 'fit',
        update(state, doubled, round) {
          state.set(doubled);
          before?.(round);
          return { state, done: round === 3 };
        },
      });
    await failureOf(attempt(failInRound2));
    await failureOf(attempt(failInRound2));
    expect((await attempt())[0]).toBe(16);
  });
});

test('finished iterations leave nothing in the store', async () => {
  const { driver, data } = await setUp();
  expect([await train(data, 10), await train(data, 10)]).toEqual([14, 14]);
  expect([await driver.store.get('fit'), await driver.store.get('fit#2')]).toEqual([undefined, undefined]);
  expect((await failureOf(driver.store.delete(7 as never))).code).toBe('INVALID_ARGUMENT');
});

describe('after a driver restart', () => {
  const run = async (scenario: string) => {
    const { code, stdout, stderr } = await shoal('run', 'test/jobs/checkpoints.ts', '--', scenario);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };

  test.each([
    ['an iteration resumes when those before it are skipped', 'skipping', ['14:', '24:23', '34:0123']],
    ['an iteration resumes when those before it run again', 'repeating', ['14:0123', '24:23']],
    ['an iteration whose result was not stored repeats one round', 'returned', ['14:3', '18:0123']],
    ['an iteration whose result was stored leaves nothing to the next', 'stored', ['14:', '18:0123']],
    ['iterations that differ only in update are not confused', 'twins', ['14:0123', '18:0123']],
  ])('%s', async (_, scenario, outcomes) => {
    expect(await run(scenario)).toEqual({ outcomes, left: null });
  });

  test("a deletion holds, only the job's own tasks are heard, and a late listener is refused", async () => {
    expect(await run('leftovers')).toEqual({
      heard: ['data-set@mine'],
      results: ['done'],
      refusal: expect.stringContaining('the listener for taskMessage comes too late'),
      values: [1, null],
    });
  });
});
