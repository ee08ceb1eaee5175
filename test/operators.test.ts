import { join } from 'node:path';
import { local } from 'shoal';
import { describe, expect, test } from 'vitest';
import { MISTAKES, tasks as mistakes } from './jobs/operator-mistakes.ts';
import { ARRAY_TYPES, arrayOf, tasks, withChecksums } from './jobs/operator-values.ts';
import { testFolder } from './support/folder.ts';
import { SETTINGS, warmEvaluators } from './support/warm-evaluators.ts';

const TOPOLOGIES = ['auto', 'flat', 'chain', { fanOut: 2 }];
const MiB = 2 ** 20;

/** What each rank of the `everyOperator` task should get. */
function expectedOfEveryOperator(size: number, type: string, length: number) {
  const ranks = [...Array(size).keys()];
  const inputs = ranks.map((rank) => arrayOf(type, length, (index) => (rank + index) % 11));
  const sum = arrayOf(type, length, (index) => ranks.reduce((total, rank) => total + ((rank + index) % 11), 0));
  let start = 0;
  return ranks.map((rank) => {
    const share = [start, start + Math.ceil((length - start) / (size - rank))];
    start = share[1];
    return {
      channel: inputs.at(rank - 1),
      broadcast: rank === 0 ? undefined : inputs[0],
      scatter: inputs[0].slice(...share),
      gather: rank === 0 ? inputs : undefined,
      reduce: rank === 0 ? sum : undefined,
      allReduce: sum,
      reduceScatter: sum.slice(...share),
      allGather: inputs,
      allToAll: inputs.map((input) => input.slice(rank)),
      barrier: undefined,
    };
  });
}

describe.each(SETTINGS)('under $isolation, with $tuning', ({ isolation, window, tuning }) => {
  const warm = warmEvaluators(10, { isolation, tuning });
  const { run } = warm;

  describe('values', () => {
    test('rounds pair up in call order when one slave runs ahead', async () => {
      const rounds = [
        [1, 3, 5],
        [2, 4, 6],
        [3, 6, 9],
      ];
      expect((await run(tasks.runAhead, 4, rounds))[0]).toEqual([9, 12, 18]);
    });

    test('ten tasks broadcast and reduce for ten rounds', async () => {
      expect((await run(tasks.triangles, 10))[0]).toEqual([9, 27, 54, 90, 135, 189, 252, 324, 405, 495]);
    });

    test.each(TOPOLOGIES)('scatter and reduce over %j', async (topology) => {
      const ten = await run(tasks.scatterAndSum, 5, { length: 10 }, { topology });
      expect(ten.map(({ share }) => share)).toEqual([[], [1, 2, 3], [4, 5, 6], [7, 8], [9, 10]]);
      expect((await run(tasks.scatterAndSum, 5, { length: 100 }, { topology }))[0].sum).toBe(5050);
      const chosen = await run(
        tasks.scatterAndSum,
        4,
        { length: 4, order: ['m3', 'm0', 'm1'], counts: [3, 1, 0] },
        { topology },
      );
      expect(chosen.map(({ share }) => share)).toEqual([[4], [], [], [1, 2, 3]]);
    });

    test('counts that do not add up are refused, and nothing is sent', async () => {
      const [refused, ...shares] = await run(tasks.wrongCounts, 3);
      expect(refused.code).toBe('INVALID_ARGUMENT');
      expect(refused.message).toContain('3 items, but counts add up to 2');
      expect(shares).toMatchObject(Array(2).fill({ code: 'GROUP_BROKEN', taskId: 'm0' }));
    });

    test.each([1, 2, 3, 7])('every operator among %i, with every typed array, short and empty', async (size) => {
      const cases = ARRAY_TYPES.flatMap((type) => [...new Set([0, 1, size - 1])].map((length) => [type, length]));
      const results = await run(tasks.everyOperator, size, { cases });
      for (const [index, [type, length]] of cases.entries()) {
        expect(results.map((result) => result[index])).toStrictEqual(expectedOfEveryOperator(size, type, length));
      }
    });

    test.each([2, 5])('every operator among %i, with arrays that take the pipelines', async (size) => {
      const cases = [['Float64Array', 45_007]];
      const results = await run(tasks.everyOperator, size, { cases, checksums: true });
      expect(results.flat()).toEqual(expectedOfEveryOperator(size, ...cases[0]).map(withChecksums));
    });

    test('named reducers take numbers, bigints and arrays, and keep NaN', async () => {
      const expected = [
        [9, 9n << 64n, Float32Array.of(0, Number.NaN)],
        [24, 24n << 192n, Float32Array.of(-0, Number.NaN)],
        [2, 2n << 64n, Float32Array.of(-1, Number.NaN)],
        [4, 4n << 64n, Float32Array.of(1, Number.NaN)],
      ];
      expect(await run(tasks.namedReducers, 3)).toEqual([expected, expected, expected]);
    });

    test('gather pads nothing', async () => {
      expect((await run(tasks.gatherUneven, 4))[0]).toEqual([
        ['m1', 0, 0, true],
        ['m2', 3, 12, true],
        ['m3', 1_000_000, 4_000_000, true],
      ]);
    });

    test.each(TOPOLOGIES)('strings are joined in rank order over %j, wherever the root is', async (topology) => {
      for (const root of [0, 3, 6]) {
        expect((await run(tasks.concatenate, 7, undefined, { topology, root: `m${root}` }))[root]).toBe('abcdefg');
      }
    });

    test('a sum that depends on its order has the same bits everywhere, every time', async () => {
      const sums = await run(tasks.cancellingSum, 4);
      expect(
        new Set(
          sums.flatMap(({ buffer, byteOffset }) =>
            Buffer.from(buffer, byteOffset, 800).toString('hex').match(/.{16}/g),
          ),
        ).size,
      ).toBe(1);
    });

    test('a reducer may change its arguments, and a codec carries a class', async () => {
      const shared = {
        merged: [0, 1, 2],
        point: { x: 3, y: 30 },
        record: { when: new Date(1), tags: new Set([1]), none: undefined },
      };
      expect(await run(tasks.custom, 3)).toStrictEqual([0, 1, 2].map((rank) => ({ list: [rank], ...shared })));
    });

    test('each operator may have its own root', async () => {
      const gathered = new Map(Object.entries({ m1: 1, m2: 2 }));
      expect(await run(tasks.ownRoots, 3, undefined, { roots: { broadcast: 'm1', reduce: 'm2' } })).toEqual([
        { broadcast: 'from m1', gather: gathered },
        {},
        { broadcast: 'from m1', reduce: 21 },
      ]);
    });

    test('overlapping calls capture their values and pair up in order', async () => {
      const expected = Array.from({ length: 12 }, (_, round) => [3 * round + 3]);
      expect(await run(tasks.overlapping, 3)).toEqual([expected, expected, expected]);
    });

    test.each([4, 200_000])('into and borrow with %i elements', async (length) => {
      const expected = [2, 4, 6].map((lent) => ({ same: true, filled: true, values: [6, lent, 12] }));
      expect(await run(tasks.inPlace, 3, length)).toEqual(expected);
    });

    test('gather, allGather and allToAll fill one array in rank order', async () => {
      const pieces = [[], [1], [2, 2]].map((items) => Int16Array.from(items));
      const exchanged = (rank) => [rank, 10 + rank, 20 + rank];
      expect(await run(tasks.collectInto, 3)).toEqual(
        [0, 1, 2].map((rank) => ({
          results: [
            rank === 0 ? new Map(pieces.map((piece, from) => [`m${from}`, piece])) : undefined,
            pieces,
            exchanged(rank).map((item) => Int16Array.of(item)),
          ],
          filled: [rank === 0 ? [1, 2, 2] : [0, 0, 0], [1, 2, 2], exchanged(rank)],
          areViews: true,
        })),
      );
    });

    test('a result may overwrite an input that is still being sent', async () => {
      expect(await run(tasks.overInputs, 3)).toEqual(Array(3).fill({ allToAll: 0, scan: 0, record: 0 }));
    });

    test('101 MiB arrive whole', async () => {
      const [sent, ...received] = await run(tasks.broadcastBytes, 3, 101 * MiB);
      expect(received).toEqual([sent, sent]);
    });

    test.runIf(isolation === 'process' && window === 'default')(
      '2.1 GiB arrive whole',
      { tags: ['long'], timeout: 180_000 },
      async () => {
        const [sent, received] = await run(tasks.broadcastBytes, 2, 2151 * MiB);
        expect(received).toBe(sent);
      },
    );

    // With no window every round is a round trip, and the sender cannot run ahead at all.
    test('memory, timers and listeners level off when a sender outruns its receiver', async () => {
      for (const most of await run(tasks.outrun, 2, window === 'zero' ? 4000 : 100_000)) {
        expect(most.bytes).toBeLessThan(16 * MiB);
        expect(most.timers).toBeLessThan(10);
        expect(most.listeners).toBeLessThanOrEqual(1);
      }
    });
  });

  describe('channels', () => {
    test('two peers may both send before they receive, at any size', async () => {
      expect(await run(mistakes.swap, 2)).toEqual([
        [3 * MiB, 1, 1],
        [3 * MiB, 0, 0],
      ]);
    });

    test('a receive that is given up consumes nothing, and one too many names the sender as finished', async () => {
      const [outcome] = await run(mistakes.impatient, 2);
      expect(outcome).toEqual([['TIMEOUT', 'ABORTED', 'ABORTED'], ['one', 'two', 'three'], 'MEMBER_FINISHED']);
    });

    test('a refused call fails alone, and uses no round', async () => {
      const codes = ['INVALID_ARGUMENT', 'NOT_ENCODABLE', 'INVALID_ARGUMENT'];
      expect(await run(mistakes.refusedInChannel, 2)).toEqual([codes, 'next']);
    });

    test('a value that does not fit into waits for the next receive', async () => {
      const refused = 'INVALID_ARGUMENT';
      expect((await run(mistakes.misfit, 2))[1]).toEqual([
        ...[refused, refused, Float32Array.of(1, 1, 1)],
        ...[refused, { not: 'an array' }],
        ...[refused, 'large', Float32Array.of(2, 2)],
      ]);
    });

    test('two pending calls cannot fill one array', async () => {
      const refusal = expect.stringContaining('into is being filled by another call');
      expect((await run(mistakes.sharesInto, 2))[1]).toEqual([Float32Array.of(7), refusal]);
      expect((await run(mistakes.sharesIntoBehindAny, 2))[1]).toEqual([Float32Array.of(7), refusal]);
    });

    // A scan of the queue for each would take minutes.
    test.runIf(isolation === 'process' && window === 'default')(
      '60,000 receives are given up in any order',
      async () => {
        expect(await run(mistakes.abortsMany, 1, 60_000)).toEqual([['ABORTED', 'still works']]);
      },
    );

    test('values that nobody takes, not even their sender, keep no task from finishing', async () => {
      expect(await run(mistakes.neverTaken, 2)).toEqual(['done', 'done']);
    });
  });

  describe('mistakes', () => {
    test.each([
      ['allReduce', 2, ['Float64Array', 1000], ['Float64Array', 999]],
      ['allReduce', 0, ['Float64Array', 1000], ['Float32Array', 1000]],
      ['allReduce', 1, ['Float64Array', 1000], ['Float32Array', 2000]],
      ['allReduce', 1, ['Float64Array', 10], ['Float64Array', 100_000]],
      ['allReduce', 0, ['Float64Array', 100_000], ['Float64Array', 10]],
      ['reduceScatter', 2, ['Float64Array', 100_000], ['Float64Array', 99_999]],
    ])('%s rejects everywhere when rank %i differs: %j against %j', async (operator, odd, usual, other) => {
      const shapes = [0, 1, 2].map((rank) => (rank === odd ? other : usual));
      for (const outcome of await run(mistakes.shapes, 3, { operator, shapes })) {
        expect(outcome).toMatchObject({ code: 'SHAPE_MISMATCH', operator, round: 0, taskId: `m${odd}` });
        expect(outcome.message).toContain(`m${odd} passed ${other[0]}(${other[1]}), but`);
        expect(outcome.stack.split('\n').find((line) => /^\s+at /.test(line) && !line.includes('/dist/'))).toMatch(
          /addUpGradients.*operator-mistakes\.ts/,
        );
      }
    });

    test("an error deep in a tight loop still has its round and the user's stack", async () => {
      for (const { code, round, stack } of await run(mistakes.tightLoop, 2)) {
        expect([code, round]).toEqual(['SHAPE_MISMATCH', 1000]);
        expect(stack).toMatch(/descend.*operator-mistakes\.ts/);
      }
    });

    test('a reducer that throws fails the call everywhere, and breaks the group', async () => {
      const outcomes = await run(mistakes.reducerThrows, 3);
      expect(outcomes[0][0]).toMatchObject({ code: 'REDUCER_FAILED', cause: 'RangeError' });
      expect(outcomes.flat().map(({ code }) => code)).toEqual(['REDUCER_FAILED', ...Array(5).fill('GROUP_BROKEN')]);
      for (const { message } of outcomes.flat()) expect(message).toContain('these do not add up');
    });

    test.runIf(isolation !== 'inline' && Object.keys(tuning).length === 0)(
      'a call whose group breaks while it reads a ring rejects as any other',
      async () => {
        const [codes] = await run(mistakes.breaksWhileReading, 2, join(testFolder(), 'sent'));
        expect(codes).toEqual(['SHAPE_MISMATCH', 'GROUP_BROKEN']);
      },
    );

    test('an async reducer is refused, and its rejection ends no evaluator', async () => {
      const [{ code, message }] = await run(mistakes.reducerRejects, 2);
      expect([code, message]).toEqual(['REDUCER_FAILED', expect.stringContaining('not a promise')]);
    });

    test.each(Object.keys(MISTAKES))('%s breaks the group, so that no later steps pair wrongly', async (mistake) => {
      const [others, [refused, later]] = await run(mistakes.refusedStep, 2, mistake);
      const codes = {
        'a function as the value': 'NOT_ENCODABLE',
        'a detached array to send': 'NOT_ENCODABLE',
        'a detached array in a list': 'NOT_ENCODABLE',
        "the root's call": 'NOT_ROOT',
      };
      expect(refused.code).toBe(codes[mistake] ?? 'INVALID_ARGUMENT');
      expect([...others, later]).toMatchObject(Array(3).fill({ code: 'GROUP_BROKEN', taskId: 'm1' }));
      expect(others[0].message).toContain(refused.message.split(': ').at(-1));
    });

    test('the root may not receive its own broadcast', async () => {
      const [{ code, message }] = await run(mistakes.rootReceives, 1);
      expect([code, message]).toEqual(['INVALID_ARGUMENT', expect.stringContaining('this task is the root')]);
    });

    test.each([
      ['signal', 'ABORTED', /aborted/],
      ['timeoutMs', 'TIMEOUT', /timed out after 20 ms waiting for m[12]/],
    ])('giving up through %s breaks pending and later calls', async (how, code, message) => {
      const [own, ...others] = (await run(mistakes.givesUp, 3, how)).flat();
      expect(own).toMatchObject({ code, operator: 'allReduce', round: 0 });
      expect(own.message).toMatch(message);
      expect(others).toMatchObject(Array(4).fill({ code: 'GROUP_BROKEN', taskId: 'm0' }));
    });

    test('returning with a call pending fails the task', async () => {
      const [forgetful, other] = await Promise.allSettled(warm.start(mistakes.forgetsToAwait, 2));
      expect(forgetful.reason).toMatchObject({ code: 'CALL_PENDING', operator: 'allReduce', round: 0, taskId: 'm0' });
      expect(other.value).toMatchObject({ code: 'MEMBER_FAILED', taskId: 'm0' });
    });

    test('a call that a task left pending cannot be interrupted later, when nobody would handle that', async () => {
      await expect(run(mistakes.leavesWatchedCall, 1)).rejects.toMatchObject({ code: 'CALL_PENDING' });
      expect(await run(mistakes.leavesWatchedCall, 1)).toEqual(['unsettled']);
    });

    test('a member that has returned fails only later rounds', async () => {
      const stayer = [3, { code: 'MEMBER_FINISHED', operator: 'allReduce', round: 1, taskId: 'm2' }];
      expect(await run(mistakes.leavesEarly, 3)).toMatchObject([stayer, stayer, [3]]);
    });

    test('operators that differ from the declaration are named', async () => {
      const [{ code, message }] = await run(mistakes.otherOperators, 1);
      expect(code).toBe('OPERATOR_MISMATCH');
      expect(message).toContain(`"reduce" is declared as reduce('sum'), but is broadcast() here`);
    });

    test('operators that match two groups need a name', async () => {
      const groups = [warm.declare(1), warm.declare(1)];
      const { result } = warm.evaluators[0].submit(mistakes.twoGroups, { id: 'm0', groups, input: groups[1].name });
      expect(await result).toMatchObject([{ code: 'GROUP_AMBIGUOUS' }, groups[1].name]);
    });
  });
});

describe('between two sites whose hosts alternate', () => {
  const locations = Array.from({ length: 12 }, (_, rank) => `/site${rank % 2}/rack${rank}`);
  // With so long a latency, trees beat chains even among six hosts.
  const tuning = { links: { network: { latencyMs: 5 } } };
  const { run } = warmEvaluators(12, { isolation: 'thread', runtime: local({ locations }), tuning });

  test('every operator takes small and large arrays', async () => {
    const cases = [['Int32Array', 13] as const, ['Float64Array', 45_007] as const];
    const results = await run(tasks.everyOperator, 12, { cases, checksums: true });
    for (const [index, [type, length]] of cases.entries()) {
      const expected = expectedOfEveryOperator(12, type, length).map(withChecksums);
      expect(results.map((result) => result[index])).toEqual(expected);
    }
  });
});

describe('shapes that differ between two hosts', () => {
  const { run } = warmEvaluators(4, { isolation: 'thread', runtime: local({ locations: ['/dc/a', '/dc/b'] }) });

  test('are named by a host whose array is the shorter', async () => {
    const shapes = [4, 3, 4].map((length) => ['Float32Array', length]);
    const outcomes = await run(mistakes.shapes, 3, { operator: 'allReduce', shapes });
    expect(outcomes).toMatchObject(Array(3).fill({ code: 'SHAPE_MISMATCH', taskId: 'm1' }));
  });

  test('are not hidden by a later round of a scan', async () => {
    const messages = await run(mistakes.scansOfTwoSizes, 4);
    expect(messages.slice(2)).toEqual(Array(2).fill(expect.stringContaining('m2 passed Float32Array(10), but m1')));
  });

  test('are not taken for different roots', async () => {
    const [atRoot] = await run(mistakes.recordsOfTwoSizes, 4);
    expect(atRoot).toMatchObject({ code: 'SHAPE_MISMATCH', taskId: 'm3' });
  });
});
