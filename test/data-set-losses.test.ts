/** @module-tag long */
import { rmSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { defineJob, local, type Runtime, runJob, ShoalError } from 'shoal';
import { expect, test } from 'vitest';
import { spelling } from './jobs/data-steps.ts';
import { files, linesOf, named } from './support/data-sets.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { expectGone } from './support/processes.ts';

/** A local runtime that has no more evaluators after the first `most`. It says so, or with `onQueued` never answers. */
function rationed(most: number, locations: string[], onQueued?: () => void): Runtime {
  let launched = 0;
  return {
    exposed: false,
    async open(context) {
      const provider = await local({ locations }).open(context);
      const launch: typeof provider.launch = async (ids, request) => {
        launched += ids.length;
        if (launched <= most) await provider.launch(ids, request);
        else if (onQueued) onQueued();
        else throw new ShoalError('UNPLACEABLE', 'there is no room');
      };
      return { ...provider, launch };
    },
  };
}

test.each([
  ['process', 0],
  ['thread', 1],
  ['inline', 0],
  ['inline', 1],
] as const)('under %s isolation, only what rank %i held loads again, in its location', async (isolation, rank) => {
  const { journal, gate } = files();
  const maps = files().journal;
  const job = defineJob(async (driver) => {
    const partitions = named('abcd', { journal }).map((partition, at) => ({ ...partition, location: `/dc${at >> 1}` }));
    const data = await driver.load(spelling, partitions, { count: 2 });
    const before = data.evaluators;
    const inFlight = data.run({ gate, journal: maps });
    await expect.poll(() => linesOf(maps)).toHaveLength(4);
    before[rank].kill();
    await expect.poll(() => linesOf(journal), { timeout: 30_000 }).toHaveLength(6);
    rmSync(gate);
    expect(await inFlight).toBe('((a b) (c d))');
    expect(data.evaluators[0]).toBe(before[1 - rank]);
    expect(data.evaluators[1].location).toBe(before[rank].location);
    return [...before, ...data.evaluators].map(({ pid }) => pid);
  });
  const runtime = local({ locations: ['/dc0', '/dc1', '/dc2'] });
  const pids = await runJob(job, { isolation, runtime, logger: { info() {}, warn() {} } });
  expect(linesOf(journal).join('').replaceAll('load ', '')).toBe(rank === 0 ? 'aabbcd' : 'abccdd');
  if (isolation !== 'inline') await expectGone(pids);
});

test('all the evaluators may go at once', async () => {
  const data = await (await testDriver({ isolation: 'thread' })).load(spelling, named('abc'), { count: 2, retries: 1 });
  process.kill(data.evaluators[0].pid, 'SIGKILL');
  expect(await data.run({})).toBe('((a b) c)');
  expect(data.evaluators).toHaveLength(2);
});

test('a query that kills evaluators is given up, and takes no other call with it', async () => {
  const { gate } = files();
  const driver = await testDriver({ isolation: 'thread' });
  const data = await driver.load(spelling, named('ab'), { retries: 1 });
  const deadly = failureOf(data.run({ exitAt: 'b' }));
  const innocent = data.run({ gate });
  expect(await deadly).toMatchObject({
    code: 'EVALUATOR_FAILED',
    message: expect.stringMatching(/after 2 losses in a row.*code 4/),
  });
  rmSync(gate);
  expect(await innocent).toBe('(a b)');
});

test('a reload that kills evaluators is given up, and the old data comes back', async () => {
  const { gate } = files();
  const data = await (await testDriver({ isolation: 'thread' })).load(spelling, named('a'), { retries: 1 });
  expect((await failureOf(data.reload(named('x', { exitsWith: gate })))).code).toBe('EVALUATOR_FAILED');
  expect(await data.run({})).toBe('a');
});

test('a load that kills evaluators is tried as often as retries allows', async () => {
  const { gate, journal } = files();
  const driver = await testDriver({ isolation: 'thread' });
  const error = await failureOf(driver.load(spelling, named('a', { exitsWith: gate, journal }), { retries: 1 }));
  expect(error.message).toMatch(/gave up loading after 2 losses in a row.*code 3/);
  expect(linesOf(journal)).toHaveLength(2);
  await driver.idle();
});

test('without a replacement, survivors take the partitions that they may', async () => {
  const driver = await testDriver({ isolation: 'inline', runtime: rationed(3, ['/dc0', '/dc1']) });
  const partitions = named('abc').map((partition, at) => ({ ...partition, location: `/dc${at >> 1}` }));
  const data = await driver.load(spelling, partitions);
  data.evaluators[0].kill();
  expect(await data.run({})).toBe('((a b) c)');
  expect(data.evaluators.map(({ location }) => location)).toEqual(['/dc0', '/dc1']);
  data.evaluators[1].kill();
  expect(await failureOf(data.run({}))).toMatchObject({
    code: 'UNPLACEABLE',
    message: expect.stringMatching(/partition at \/dc1 \(2\)/),
  });
  await driver.idle();
});

test.each([
  [2, 2],
  [3, 1],
])('when %i replacements are lost as they start, two retries leave %i evaluators', async (doomed, left) => {
  let launched = 0;
  const runtime: Runtime = {
    exposed: false,
    async open(context) {
      const provider = await local().open(context);
      const launch: typeof provider.launch = async (ids, request) => {
        launched += ids.length;
        if (launched <= 2 || launched > 2 + doomed) await provider.launch(ids, request);
        else context.exit(ids[0], { reason: 'was lost with its host', clean: false });
      };
      return { ...provider, launch };
    },
  };
  const data = await (await testDriver({ isolation: 'inline', runtime })).load(spelling, named('ab'), { retries: 2 });
  data.evaluators[0].kill();
  expect(await data.run({})).toBe('(a b)');
  expect(data.evaluators).toHaveLength(left);
});

test('a job ends although its data set still waits for a replacement', async () => {
  let onQueued = () => {};
  const queued = new Promise<void>((resolve) => {
    onQueued = resolve;
  });
  const job = defineJob(async (driver) => {
    const data = await driver.load(spelling, named('a'));
    data.evaluators[0].kill();
    await queued;
    return (await failureOf(data.run({}, { timeoutMs: 1 }))).message;
  });
  const options = {
    isolation: 'inline',
    runtime: rationed(1, ['/'], onQueued),
    logger: { info() {}, warn() {} },
  } as const;
  expect(await runJob(job, options)).toContain('waiting for lost partitions to load again');
});

test('a partition that no longer loads ends the data set', async () => {
  const { gate } = files();
  rmSync(gate);
  const driver = await testDriver({ isolation: 'inline' });
  const data = await driver.load(spelling, named('a', { throwsWith: gate }));
  writeFileSync(gate, '');
  await data.evaluators[0].close();
  expect((await failureOf(data.run({}))).message).toContain('cannot load a');
  expect(driver.log.join('\n')).toContain('a data set has failed');
});

test('no order of kills, calls, aborts and reloads gives a wrong answer or none', async () => {
  const driver = await testDriver({ isolation: 'inline', runtime: local({ locations: ['/dc0', '/dc1'] }) });
  const results = ['((a b) (c d))', '((e f) g)', '(h i)'];
  const versions = [named('abcd'), named('efg'), named('hi')].map((partitions, version) =>
    partitions.map((partition) => ({ ...partition, location: ['/dc0', '/', '/dc1'][version] })),
  );
  const step = fc.tuple(fc.constantFrom('run', 'abort', 'kill', 'reload'), fc.nat(2), fc.nat(6));
  const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 25 }), async (steps) => {
    const data = await driver.load(spelling, versions[0], { count: 3, retries: 100 });
    const outcomes: Promise<unknown>[] = [];
    let version = 0;
    for (const [tag, [action, which, turns]] of steps.entries()) {
      const check = (result: string) =>
        expect(results.map((text) => text.replace(/\w/g, `$&${tag}`))).toContain(result);
      if (action === 'kill') data.evaluators[which]?.kill();
      else if (action === 'run') outcomes.push(data.run({ tag: `${tag}` }).then(check));
      else if (action === 'abort') {
        const call = data.run({ tag: `${tag}` }, { timeoutMs: 0 });
        outcomes.push(call.then(check, ({ code }) => expect(code).toBe('TIMEOUT')));
      } else {
        version = which;
        outcomes.push(data.reload(versions[which]));
      }
      for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
    }
    await Promise.all(outcomes);
    expect(await data.run({})).toBe(results[version]);
    await data.close();
    await driver.idle();
  });
  await fc.assert(property, { seed: 6, numRuns: 30 });
});
