// A job's types are not checked when it runs, so every call refuses an option that it does not know.
import * as shoal from 'shoal';
import { bundleJob, ClusterClient, cluster, startMaster, startWorker } from 'shoal/cluster';
import { expect, test } from 'vitest';
import { summing } from './jobs/data-steps.ts';
import { tasks } from './jobs/staging.ts';
import { failureOf, testDriver } from './support/driver.ts';

const typo = { timeout: 5 };
const refusal = { code: 'INVALID_ARGUMENT', message: expect.stringMatching(/must be one of .*, got 'timeout'$/) };

test('a driver and what it hands out refuse a misspelt option', async () => {
  const driver = await testDriver({ isolation: 'inline' });
  const partitions = [{ spec: 1 }];
  const data = await driver.load(summing, partitions);
  const [free, busy] = await driver.allocate({ count: 2 });
  const sleeper = busy.submit(tasks.sleeping, { id: 'sleeper' });
  const calls = {
    allocate: () => driver.allocate({ count: 1, ...typo }),
    spawn: () => driver.spawn(tasks.echo, { count: 1, ...typo }),
    declare: () => driver.groups.declare('g', { size: 1, operators: {}, ...typo }),
    elastic: () => driver.groups.declare('g', { size: 1, operators: {}, elastic: { min: 1, ...typo } }),
    offers: () => driver.offers(typo)[Symbol.asyncIterator]().next(),
    submit: () => free.submit(tasks.echo, { id: 'echo', ...typo }),
    close: () => sleeper.close(typo),
    load: () => driver.load(summing, partitions, typo),
    run: () => data.run(0, typo),
    reload: () => data.reload(partitions, typo),
    iterate: () => data.iterate({ initial: 0, update: (state) => ({ state, done: true }), ...typo }),
    operator: () => driver.spawn(tasks.meeting, { count: 1, operators: { meet: shoal.barrier() }, input: () => typo }),
  };
  for (const [name, call] of Object.entries(calls)) expect(await failureOf(call), name).toMatchObject(refusal);
  expect(await data.run(0, { timeout: undefined, timeoutMs: 10_000 })).toBe(1);
  for (const options of [5000, new AbortController().signal]) {
    expect((await failureOf(data.run(0, options))).message).toContain('must be an object such as { signal }');
  }
});

test('so do the functions that need no driver', async () => {
  const [{ spec }] = await shoal.splitFile(new URL(import.meta.url), { count: 1 });
  const calls = {
    local: () => shoal.local(typo),
    hosts: () => shoal.hosts(['a'], typo),
    broadcast: () => shoal.broadcast(typo),
    assignPartitions: () => shoal.assignPartitions([], [], typo),
    splitFile: () => shoal.splitFile(new URL(import.meta.url), { count: 1, ...typo }),
    readLines: () => shoal.readLines(spec, typo),
    readJsonLines: () => shoal.readJsonLines(spec, typo),
    readCsv: () => shoal.readCsv(spec, typo),
    cluster: () => cluster(typo),
    ClusterClient: () => new ClusterClient(typo),
    startMaster: () => startMaster(typo),
    startWorker: () => startWorker(typo),
    bundleJob: () => bundleJob('job.ts', typo),
  };
  for (const [name, call] of Object.entries(calls)) expect(await failureOf(call), name).toMatchObject(refusal);
  expect(() => shoal.createCodec(typo)).toThrow('got timeout');
});
