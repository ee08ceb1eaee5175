import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { modelOf, tasks } from './jobs/operator-choices.ts';
import { warmEvaluators } from './support/warm-evaluators.ts';

const TOPOLOGIES = ['auto', { fanOut: 2 }];
const SUMS = [0, 1, 3, 6, 10];

describe.each(['process', 'thread'] as const)('under %s', (isolation) => {
  const warm = warmEvaluators(4, { isolation, stallMs: 100, deadlockMs: 300 });
  const { run } = warm;

  describe.each(TOPOLOGIES)('over %j', (topology) => {
    test.each([3, 100_003])('scans of %i elements combine the ranks up to each', async (length) => {
      const results = await run(tasks.scans, 4, length, { topology });
      for (const [rank, { array, inPlace, ...small }] of results.entries()) {
        const below = rank === 0 ? undefined : BigInt(SUMS[rank]);
        expect(small).toEqual({ number: SUMS[rank + 1], below, text: 'abcd'.slice(0, rank + 1) });
        expect([array.length, new Set(array)]).toEqual([length, new Set([SUMS[rank + 1]])]);
        expect(inPlace && new Set(inPlace)).toEqual(below && new Set([SUMS[rank]]));
      }
    });

    test.each([2, 3001])(
      'a model with %i weights is summed key by key, and keeps its order of keys',
      async (length) => {
        const results = await run(tasks.models, 3, length, { topology });
        const keys = Object.keys(modelOf(1, 0));
        expect(results).toEqual(
          [0, 1, 2].map((rank) => ({
            all: modelOf(6, length),
            keys: rank === 1 ? keys.toReversed() : keys,
            atRoot: rank === 0 ? modelOf(5, length) : undefined,
            below: rank === 0 ? undefined : modelOf(SUMS[rank], length),
          })),
        );
      },
    );

    test.each([
      [
        { a: [{ w: new Float32Array(3) }] },
        { a: [{ w: new Float32Array(9000) }] },
        'm0 passed Float32Array(3) at a[0].w, but m1 and m2 passed Float32Array(9000) at a[0].w',
      ],
      [{ 'a b': 1 }, { 'a b': 1, loss: 2 }, 'm0 passed nothing at loss, but m1 and m2 passed a number at loss'],
      [{ 'a b': [1] }, { 'a b': [1, 2] }, 'm0 passed an array of 1 number at ["a b"], but'],
      [7, [7], 'm0 passed a number, but m1 and m2 passed an array or a record'],
    ])('a shape that differs is named with its member and path (%#)', async (odd, usual, message) => {
      const outcomes = await run(tasks.reduceOwn, 3, [odd, usual, usual], { topology });
      expect(outcomes).toMatchObject(
        Array(3).fill({ code: 'SHAPE_MISMATCH', taskId: 'm0', message: expect.stringContaining(message) }),
      );
    });

    test('each call may name its own root', async () => {
      const results = await run(tasks.everyRoot, 3, undefined, { topology });
      expect(results[1]).toEqual([
        ['m0', [10], undefined, undefined],
        [
          undefined,
          [],
          2,
          new Map([
            ['m0', 0],
            ['m2', 2],
          ]),
        ],
        ['m2', [20], undefined, undefined],
      ]);
    });

    test('members that name different roots are told so, and get no wrong value', async () => {
      const rootsOfRound = fc.oneof(
        fc.constantFrom('m0', 'm1', 'm2').map((root) => Array(3).fill(root)),
        fc.array(fc.constantFrom('m0', 'm1', 'm2'), { minLength: 3, maxLength: 3 }),
      );
      const plans = fc.record({
        operator: fc.constantFrom('broadcast', 'gather'),
        roots: fc.array(rootsOfRound, { minLength: 1, maxLength: 3 }),
      });
      const codes = [];
      for (const plan of fc.sample(plans, { seed: 5, numRuns: 12 })) {
        const ends = warm.start(tasks.namedRoots, 3, plan, { topology });
        const outcomes = await Promise.all(ends.map((end) => end.catch((error) => ({ values: [], error }))));
        const isConfused = plan.roots.some((byRank) => new Set(byRank).size > 1);
        const errors = outcomes.map(({ error }) => error?.message).join();
        expect(errors, JSON.stringify(plan)).toMatch(isConfused ? 'members named different roots' : /^,,$/);
        codes.push(...outcomes.map(({ error }) => error?.code));
        for (const [rank, { values }] of outcomes.entries()) {
          for (const [round, value] of values.entries()) {
            for (const [from, sentIn] of value instanceof Map ? value.values() : value ? [value] : []) {
              expect([sentIn, plan.roots[round][from]]).toEqual([round, plan.roots[round][rank]]);
            }
          }
        }
      }
      // Not in every plan: where nobody sends, the members only wait, and are told so by DEADLOCK.
      expect(codes).toContain('ROOT_MISMATCH');
    });
  });

  test('what a named reducer cannot take is refused with its path', async () => {
    const [text] = await run(tasks.reduceOwn, 1, [{ layers: [1n, 'two'] }]);
    expect(text).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringMatching(/String at layers\[1\]$/) });
    expect((await run(tasks.cyclic, 1))[0].message).toContain('a cycle, or more than 100 levels');
  });

  test('a root that is no member is refused', async () => {
    const [{ error }] = await run(tasks.namedRoots, 1, { operator: 'gather', roots: [['nobody']] });
    expect(error).toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining('the task id of a member (m0)'),
    });
  });

  test('receiveAny takes from the senders in turn, until all have finished', async () => {
    const [{ received, code }] = await run(tasks.fairness, 4, 5);
    expect(received).toEqual([0, 1, 2, 3, 4].flatMap((value) => ['m1', 'm2', 'm3'].map((from) => ({ from, value }))));
    expect(code).toBe('MEMBER_FINISHED');
  });

  test('receives of both kinds take values in call order', async () => {
    expect((await run(tasks.mixedReceives, 2))[0]).toEqual([{ from: 'm1', value: 0 }, 1, { from: 'm1', value: 2 }, 3]);
  });

  test.each(['symbol', 'property'])('a %s that a named reducer would drop is refused', async (kind) => {
    expect((await run(tasks.hiddenEntry, 1, kind))[0].message).toContain('a symbol key, or a named property');
  });

  test('receiveAny tells of a failed member once, and goes on with the others', async () => {
    const [first, ...others] = warm.start(tasks.anyAfterFailure, 3);
    await Promise.allSettled(others);
    expect(await first).toMatchObject([
      { code: 'MEMBER_FAILED', taskId: 'm1' },
      { code: 'TIMEOUT', message: expect.stringContaining('waiting for m2') },
      { from: 'm2', length: 3 * 2 ** 20 },
      { code: 'MEMBER_FINISHED' },
    ]);
  });
});
