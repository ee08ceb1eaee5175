import { rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { defineJob, defineMapReduce, local, runJob } from 'shoal';
import { describe, expect, test } from 'vitest';
import { faultyCodec, meddling, rounding, scaling, spelling, summing, Total, unencodable } from './jobs/data-steps.ts';
import { files, linesOf, named } from './support/data-sets.ts';
import { failureOf, testDriver } from './support/driver.ts';

const specs = <T>(values: T[]) => values.map((spec) => ({ spec }));
const inline = (options = {}) => testDriver({ isolation: 'inline', ...options });

describe.each(['process', 'thread', 'inline'] as const)('under %s isolation', (isolation) => {
  test('overlapping calls are independent', async () => {
    const { journal, gate } = files();
    const driver = await testDriver({ isolation });
    const data = await driver.load(spelling, named('abc'), { count: 2 });
    const aborter = new AbortController();
    const slow = data.run({ tag: '!', gate });
    const doomed = failureOf(data.run({ gate, journal }, { signal: aborter.signal }));

    const tags = Array.from({ length: 600 }, (_, at) => String(at));
    const quick = await Promise.all(tags.map((tag) => data.run({ tag })));
    expect(quick).toEqual(tags.map((tag) => `((a${tag} b${tag}) c${tag})`));
    expect((await failureOf(data.run({ gate }, { timeoutMs: 1 }))).code).toBe('TIMEOUT');
    aborter.abort();
    expect((await doomed).code).toBe('ABORTED');
    await expect.poll(() => linesOf(journal)).toEqual(['abort a', 'abort b', 'abort c', 'map a', 'map b', 'map c']);
    rmSync(gate);
    expect(await slow).toBe('((a! b!) c!)');
  });

  test('calls in a tight loop get their own answers, whatever their size and the pauses between them', async () => {
    const data = await (await testDriver({ isolation })).load(scaling, specs([1, 2]));
    const wrong: number[] = [];
    const loop = async (first: number, count: number) => {
      for (let at = first; at < first + count; at++) {
        const length = at % 97 === 0 ? at % 1200 : 3;
        const result = await data.run(new Float64Array(length).fill(at));
        if (result.length !== length || result.some((value) => value !== 3 * at)) wrong.push(at);
        if (at % 499 === 0) await setTimeout(2);
      }
    };
    await loop(0, 6000);
    await Promise.all([loop(10_000, 1000), loop(20_000, 1000), loop(30_000, 1000)]);
    expect(wrong).toEqual([]);
  });

  test('large queries and results arrive whole', async () => {
    const data = await (await testDriver({ isolation })).load(scaling, specs([1, 2, 4]), { count: 2 });
    const vector = Float64Array.from({ length: 400_000 }, (_, at) => at);
    for (const result of await Promise.all([data.run(vector), data.run(vector)])) {
      expect(result.length === vector.length && result.every((value, at) => value === 7 * at)).toBe(true);
    }
  });
});

describe('the reduction', () => {
  test('is bracketed the same on any number of evaluators, with any sizes', async () => {
    const driver = await inline();
    const names = 'abcdefghijk';
    for (const count of [1, 2, 3, 7, 11, 19]) {
      const partitions = named(names).map((partition, at) => ({
        ...partition,
        size: 1 + ((at * count * 7) % 11) ** 2,
      }));
      const data = await driver.load(spelling, partitions, { count });
      expect(data.evaluators).toHaveLength(count);
      expect(await data.run({})).toBe('((((a b) (c d)) ((e f) (g h))) ((i j) k))');
      await data.close();
    }
  });

  test('gives the same bits through a lossy codec', async () => {
    const driver = await inline();
    const values = [0.1, 1e7, 0.7, -1e7, 0.3];
    const [a, b, c, d, e] = values.map((value) => Math.fround(value * 3));
    const expected = Math.fround(Math.fround(Math.fround(a + b) + Math.fround(c + d)) + e);
    for (const count of [1, 2, 5]) {
      expect(await (await driver.load(rounding, specs(values), { count })).run(3)).toEqual(new Total(expected));
    }
  });

  test.each([
    [[1e16, 1, -1e16, 1], 0],
    [[2n ** 70n, 1n, 2n], 2n ** 70n + 3n],
    [[Float32Array.of(1, 2), Float32Array.of(3, 4)], Float32Array.of(4, 6)],
    [[Uint8Array.of(1), Uint8Array.of(2), Uint8Array.of(3)], Uint8Array.of(6)],
  ])('sums %s, and leaves the data alone', async (values, sum) => {
    const data = await (await inline()).load(summing, specs<unknown>(values), { count: 2 });
    expect([await data.run(0), await data.run(0)]).toEqual([sum, sum]);
  });

  test.each([1, 4096])('is safe from steps and callers that change arrays of length %i', async (length) => {
    const arrayOf = (first: number) => new Int16Array(length).fill(first, 0, 1);
    const data = await (await inline()).load(meddling, specs([1, 2, 3, 4].map(arrayOf)), { count: 2 });
    for (const _ of [1, 2]) {
      const query = { step: arrayOf(1) };
      const result = data.run(query);
      query.step[0] = 9;
      expect(await result).toEqual({ counts: arrayOf(10) });
    }
  });

  test('names shapes that differ', async () => {
    const data = await (await inline()).load(summing, specs([new Float64Array(2), new Float64Array(3)]));
    expect(await failureOf(data.run(0))).toMatchObject({
      code: 'SHAPE_MISMATCH',
      message: expect.stringMatching(/2.*with.*3/),
    });
  });
});

describe('an error in user code', () => {
  test('fails its call at once, with its stack, and no other', async () => {
    const { journal, gate } = files();
    const data = await (await inline()).load(spelling, named('ab'));
    const error = await failureOf(data.run({ throwAt: 'b', journal, gate }));
    expect(error).toMatchObject({ code: 'TASK_FAILED', message: 'map of partition 1 failed: cannot map b' });
    expect(error.stack).toContain('data-steps.ts');
    expect(await data.run({})).toBe('(a b)');
    await expect.poll(() => linesOf(journal)).toEqual(['abort a', 'abort b', 'map a', 'map b']);
  });

  test('is not retried, and fails the job', async () => {
    const { journal } = files();
    const job = defineJob(async (driver) => (await driver.load(spelling, named('a'))).run({ throwAt: 'a', journal }));
    const error = await failureOf(runJob(job, { logger: { info() {}, warn() {} } }));
    expect(error.message).toContain('cannot map a');
    expect(linesOf(journal)).toEqual(['abort a', 'map a']);
  });

  test('in load leaves no evaluator', async () => {
    const { journal, gate } = files();
    const driver = await inline();
    const error = await failureOf(driver.load(spelling, named('a', { throwsWith: gate, journal })));
    expect(error.message).toBe('load of partition 0 failed: cannot load a');
    expect(linesOf(journal)).toEqual(['load a']);
    await driver.idle();
  });

  test.each([
    ['encode', [1], 'NOT_ENCODABLE'],
    ['decode', [1], 'BAD_FRAME'],
    ['decode', [1, 2], 'BAD_FRAME'],
  ])("in a codec's %s, with partitions %j, keeps its stack", async (step, values, code) => {
    const error = await failureOf((await (await inline()).load(faultyCodec, specs(values))).run(step));
    expect(error).toMatchObject({ code, message: expect.stringContaining(`cannot ${step}`) });
    expect(error.stack).toContain('data-steps.ts');
  });

  test('may be in the reducer, or a value that cannot travel', async () => {
    const data = await (await inline()).load(unencodable, specs([1, 2]));
    expect((await failureOf(data.run('map'))).code).toBe('NOT_ENCODABLE');
    expect((await failureOf(data.run('reduce'))).code).toBe('REDUCER_FAILED');
    expect((await failureOf(data.run(Symbol() as never))).code).toBe('NOT_ENCODABLE');
    expect(await data.run('nowhere')).toBe('nowhere');
  });
});

describe('placement', () => {
  const runtime = () => local({ locations: ['/dc1/r1', '/dc1/r2', '/dc2/r1', '/dc10/r1'] });
  const at = (...locations: string[]) => locations.map((location, index) => ({ spec: { name: `${index}` }, location }));
  const locationsOf = (data: { evaluators: readonly { location: string }[] }) => data.evaluators.map((e) => e.location);

  test('allocates where the partitions are', async () => {
    const driver = await inline({ runtime: runtime() });
    expect(locationsOf(await driver.load(spelling, at('dc2/', '/dc1/r2')))).toEqual(['/dc2/r1', '/dc1/r2']);
    expect(locationsOf(await driver.load(spelling, at('*', '/dc1/*', '/dc1/r2'), { count: 1 }))).toEqual(['/dc1/r2']);
    expect(locationsOf(await driver.load(spelling, at('*'), { locations: ['/dc10'] }))).toEqual(['/dc10/r1']);
  });

  test('prefers the host of a copy, but does without', async () => {
    const partitions = named('ab').map((partition, at) => ({ ...partition, hosts: [at ? 'absent' : hostname()] }));
    expect(await (await (await inline()).load(spelling, partitions)).run({})).toBe('(a b)');
  });

  test('says what cannot be placed, and keeps nothing', async () => {
    const driver = await inline({ runtime: runtime() });
    const error = await failureOf(driver.load(spelling, at('/dc1', '/dc3', '/dc3')));
    expect(error.code).toBe('UNPLACEABLE');
    expect(error.message).toMatch(/2 partitions at \/dc3 \(1 and 2\).*\/dc2\/r1/);
    expect((await failureOf(driver.load(spelling, at('/dc1', '/dc2'), { count: 1 }))).code).toBe('UNPLACEABLE');
    expect((await failureOf(driver.load(spelling, at('/dc1'), { locations: ['/dc10'] }))).code).toBe('UNPLACEABLE');
    await driver.idle();
  });

  test('follows a reload to another location', async () => {
    const data = await (await inline({ runtime: runtime() })).load(spelling, at('/dc1', '/dc1'));
    await data.reload(at('/dc2', '/dc2', '/dc2'));
    expect(locationsOf(data)).toEqual(['/dc2/r1', '/dc2/r1']);
    expect((await failureOf(data.reload(at('/dc3')))).code).toBe('UNPLACEABLE');
    expect(await data.run({})).toBe('((0 1) 2)');
  });
});

describe('reload', () => {
  test('switches all at once, while calls go on', async () => {
    const { gate, journal } = files();
    const slow = files();
    const data = await (await inline()).load(spelling, named('ab'));
    const early = data.run({ gate: slow.gate });
    const reloaded = data.reload([...named('xy', { journal }), ...named('z', { gate, journal })]);
    await expect.poll(() => linesOf(journal)).toHaveLength(3);
    expect(await data.run({})).toBe('(a b)');
    rmSync(gate);
    const seen = new Set<string>();
    while (!seen.has('((x y) z)')) seen.add(await data.run({}));
    await reloaded;
    expect([...seen].filter((result) => result !== '(a b)')).toEqual(['((x y) z)']);
    rmSync(slow.gate);
    expect(await early).toBe('(a b)');
  });

  test('keeps the old data if it fails or is given up, and takes calls in order', async () => {
    const { gate } = files();
    const data = await (await inline()).load(spelling, named('ab'));
    const broken = [...named('x'), ...named('y', { throwsWith: gate })];
    expect((await failureOf(data.reload(broken))).message).toContain('cannot load y');
    expect((await failureOf(data.reload(named('xy', { gate }), { timeoutMs: 20 }))).code).toBe('TIMEOUT');
    expect(await data.run({})).toBe('(a b)');
    await Promise.all([data.reload(named('cde')), data.reload(named('f'))]);
    expect(await data.run({})).toBe('f');
  });
});

describe('iterate', () => {
  const doubling = (rounds: number[], last: number) => ({
    initial: Float64Array.of(1),
    update(_state: Float64Array, reduced: Float64Array, round: number) {
      rounds.push(round);
      return { state: reduced, done: round === last };
    },
  });

  test('feeds each state back, and logs only once it has taken a second', async () => {
    const driver = await inline();
    const data = await driver.load(scaling, specs([1, 1]));
    const rounds: number[] = [];
    expect(await data.iterate(doubling(rounds, 3))).toEqual(Float64Array.of(16));
    expect(rounds).toEqual([0, 1, 2, 3]);
    expect(driver.log.join('\n')).not.toMatch(/\(0\.\d s\)/);

    driver.log.length = 0;
    await data.iterate({
      initial: Float64Array.of(1),
      update: (state) => ({ state, done: driver.log.length > 0 }),
    });
    expect(driver.log.join('\n')).toMatch(/^iterating: round \d+ .*\niterated [\d,]+ rounds? \(.*$/s);
  });

  test('resumes from its checkpoint, but a finished one is not the start of the next', async () => {
    const data = await (await inline()).load(scaling, specs([1, 1]));
    const rounds: number[] = [];
    const options = { ...doubling(rounds, 3), checkpoint: 'model' };
    const update: typeof options.update = (state, reduced, round) => {
      if (round === 2) throw new Error('not now');
      return options.update(state, reduced, round);
    };
    expect((await failureOf(data.iterate({ ...options, update }))).message).toBe('not now');
    const resumed = data.iterate(options);
    expect((await failureOf(data.iterate(options))).message).toContain('another iteration');
    expect(await resumed).toEqual(Float64Array.of(16));
    expect(await data.iterate({ ...options, ...doubling(rounds, 0) })).toEqual(Float64Array.of(2));
    expect(rounds).toEqual([0, 1, 2, 3, 0]);
  });

  test('can be stopped, shows progress meanwhile, and checks what update returns', async () => {
    const driver = await inline();
    const data = await driver.load(scaling, specs([1]));
    const aborter = new AbortController();
    const endless = failureOf(data.iterate({ ...doubling([], -1), signal: aborter.signal }));
    await expect.poll(() => driver.log.join('\n'), { timeout: 30_000 }).toMatch(/iterating: round \d+/);
    aborter.abort();
    expect((await endless).code).toBe('ABORTED');
    const update = (state: Float64Array) => state as never;
    expect((await failureOf(data.iterate({ initial: Float64Array.of(1), update }))).message).toContain(
      '{ state, done }',
    );
  });
});

describe('in a job', () => {
  test('a data set that is idle and never closed is neither a stall nor waited for, and its tasks are its own', async () => {
    const heard: string[] = [];
    const job = defineJob(async (driver) => {
      for (const event of ['taskRunning', 'taskMessage', 'taskFailed'] as const)
        driver.on(event, () => heard.push(event));
      const data = await driver.load(spelling, named('ab'));
      await setTimeout(400);
      return data.run({});
    });
    const logger = { info() {}, warn: (line: string) => line.includes('call has been') || heard.push(line) };
    expect(await runJob(job, { isolation: 'inline', logger, stallMs: 100, deadlockMs: 100 })).toBe('(a b)');
    expect(heard).toEqual([]);
  });

  test('closing the data set or its driver rejects calls', async () => {
    const { gate } = files();
    const driver = await inline();
    const [first, second] = await Promise.all([1, 2].map(() => driver.load(spelling, named('ab'))));
    const failures = [first.run({ gate }), first.reload(named('c', { gate })), second.run({ gate })].map(failureOf);
    await first[Symbol.asyncDispose]();
    expect(first.evaluators).toEqual([]);
    failures.push(failureOf(first.run({})));
    await driver.close();
    const codes = (await Promise.all(failures)).map(({ code }) => code);
    expect(codes).toEqual(['TASK_CLOSED', 'TASK_CLOSED', 'DRIVER_CLOSED', 'TASK_CLOSED']);
  });

  test('bad arguments are refused', async () => {
    const driver = await inline();
    for (const attempt of [
      () => driver.load({} as never, named('a')),
      () => driver.load(spelling, []),
      () => driver.load(spelling, [{ name: 'a' }] as never),
      () => driver.load(spelling, named('a'), { count: 0 }),
      () => driver.load(spelling, named('a'), { retries: -1 }),
      () => defineMapReduce(import.meta.url, { load() {}, map: () => 1, reduce: 'mean' as never }),
      () => defineMapReduce(import.meta.url, {} as never),
    ]) {
      expect((await failureOf(attempt)).code).toBe('INVALID_ARGUMENT');
    }
  });
});
