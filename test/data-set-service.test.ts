import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ranking, stubborn } from './jobs/data-service.ts';
import { spelling } from './jobs/data-steps.ts';
import { files, linesOf, named } from './support/data-sets.ts';
import { failureOf, testDriver } from './support/driver.ts';

const FOR_EVER_MS = 600_000;
const replacing = (entries: Record<number, string>, extra = {}) =>
  new Map(Object.entries(entries).map(([index, name]) => [Number(index), named(name, extra)[0]]));

test('some partitions are bracketed as a data set of their own, on any number of evaluators', async () => {
  const driver = await testDriver({ isolation: 'inline' });
  for (const count of [1, 3, 11]) {
    const data = await driver.load(spelling, named('abcdefghijk'), { count });
    const selections = [[10], [9, 1, 4, 1], undefined, [0, 3, 5, 8, 10], [8, 9]];
    expect(
      await Promise.all(selections.map((partitions) => data.run({ throwAt: partitions && 'c' }, { partitions }))),
    ).toEqual(['k', '((b e) j)', '((((a b) (c d)) ((e f) (g h))) ((i j) k))', '(((a d) (f i)) k)', '(i j)']);
    expect((await failureOf(data.run({ throwAt: 'h' }, { partitions: [7] }))).message).toContain('partition 7');
    await data.close();
  }
});

test('bad indexes and replacements are refused, and change nothing', async () => {
  const data = await (await testDriver({ isolation: 'inline' })).load(spelling, named('ab'));
  const calls = [
    ...[[], [2], [-1], [0.5], ['0'], 0, null].map((partitions) => data.run({}, { partitions } as never)),
    ...[replacing({ 0: 'x', 2: 'y' }), named('x'), new Map([[0, {}]]), new Map([['0', { spec: 0 }]]), null].map(
      (partitions) => data.replace(partitions as never),
    ),
  ];
  for (const error of await Promise.all(calls.map(failureOf))) expect(error.code).toBe('INVALID_ARGUMENT');
  expect(await data.run({})).toBe('(a b)');
});

test('a replacement loads only its partitions, switches at once, and lasts through losses', async () => {
  const { journal, gate } = files();
  const data = await (await testDriver({ isolation: 'inline' })).load(spelling, named('abcd', { journal }), {
    count: 2,
  });
  const replaced = data.replace(
    new Map([...replacing({ 0: 'x' }, { journal }), ...replacing({ 3: 'y' }, { journal, gate })]),
  );
  await expect.poll(() => linesOf(journal)).toHaveLength(6);
  expect(await data.run({})).toBe('((a b) (c d))');
  data.evaluators[0].kill();
  expect(await data.run({}, { partitions: [0, 3] })).toBe('(a d)');
  rmSync(gate);
  await replaced;
  expect(await data.run({})).toBe('((x b) (c y))');
  expect((await failureOf(data.replace(replacing({ 1: 'z' }, { throwsWith: journal })))).message).toContain('load z');
  data.evaluators[0].kill();
  expect(await data.run({})).toBe('((x b) (c y))');
  expect(linesOf(journal).join('').replaceAll('load ', '')).toBe('aabbccdxxyy');
});

test('an iteration that sees a replacement saves no further', async () => {
  const driver = await testDriver({ isolation: 'inline' });
  const data = await driver.load(spelling, named('ab'));
  const seen: unknown[] = [];
  await data.iterate({
    initial: {},
    checkpoint: 'key',
    async update(state, result, round) {
      if (round === 1) await data.replace(replacing({ 1: 'x' }));
      seen.push(result, ((await driver.store.get('key')) as { round: number } | undefined)?.round);
      return { state, done: round === 2 };
    },
  });
  expect(seen).toEqual(['(a b)', undefined, '(a b)', 1, '(a x)', 1]);
});

test("each reduce gets its own copy of its own call's query", async () => {
  const partitions = [[1, 9], [8, 2], [3, 7], [6, 4], [5]].map((spec) => ({ spec }));
  const data = await (await testDriver({ isolation: 'inline' })).load(ranking, partitions, { count: 2 });
  const results = await Promise.all([1, 3, 5].map((limit) => data.run({ limit: new Uint8Array(8192).fill(limit) })));
  expect(results).toEqual([[9], [9, 8, 7], [9, 8, 7, 6, 5]]);
});

test.each([
  ['process', undefined, [0, 1]],
  ['thread', undefined, [1]],
  ['thread', 'computesLater', [0]],
  ['inline', 'waits', [1]],
] as const)(
  'under %s isolation, a runaway map (%s) costs only its evaluators',
  async (isolation, style, partitions) => {
    const { journal } = files();
    const driver = await testDriver({ isolation, graceMs: 100 });
    const data = await driver.load(stubborn, [{ spec: 0 }, { spec: 1 }], { retries: 0 });
    const before = data.evaluators;
    const aborter = new AbortController();
    const runaway = failureOf(data.run({ ms: FOR_EVER_MS, style, journal }, { partitions, signal: aborter.signal }));
    // While rank 0 is free, its partition can be asked for.
    if (partitions[0] === 1) expect(await data.run({}, { partitions: [0] })).toBe(1);
    await expect.poll(() => linesOf(journal)).toHaveLength(partitions.length);
    aborter.abort();
    expect((await runaway).code).toBe('ABORTED');
    const kills = () => driver.log.filter((line) => line.includes('after its call was given up'));
    await expect.poll(kills, { timeout: 30_000 }).toHaveLength(partitions.length);
    expect(await data.run({})).toBe(2);
    expect(before.flatMap((evaluator, rank) => (data.evaluators.includes(evaluator) ? [] : rank))).toEqual(partitions);
  },
);

test('a long map that is still wanted is left alone, though a call behind it is given up', async () => {
  const data = await (await testDriver({ isolation: 'thread', graceMs: 50 })).load(stubborn, [{ spec: 0 }]);
  const before = data.evaluators;
  const [slow] = await Promise.all([data.run({ ms: 500 }), failureOf(data.run({}, { timeoutMs: 10 }))]);
  expect([slow, data.evaluators]).toEqual([1, before]);
});
