/** @module-tag long */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleJob, cluster } from 'shoal/cluster';
import { expect, onTestFinished, test } from 'vitest';
import { tasks as example, howManyToLaunch } from '../examples/offers.ts';
import { deferred } from '../packages/base/src/deferred.ts';
import { Subscriber } from '../packages/cluster/src/client/subscriber.ts';
import { findEndpoint } from '../packages/cluster/src/protocol/endpoint.ts';
import { MasterLink } from '../packages/cluster/src/protocol/master-link.ts';
import { tasks } from './jobs/cluster.ts';
import { cable } from './support/cable.ts';
import { logSays, TOKEN, testCluster } from './support/cluster.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { expectGone } from './support/processes.ts';

const PATIENT = { timeout: 20_000 };
const REGISTRATION = {
  ...{ id: 'w', host: 'w', location: '/', capacity: { cpus: 1, memoryMb: 256 } },
  ...{ address: '', leaving: false, processes: [], jobs: [] },
};

function attach(master, options = {}) {
  const runtime = cluster({ master, token: TOKEN, name: 'mine', modules: [tasks.pid.moduleUrl], ...options });
  return testDriver({ runtime, address: '127.0.0.1' });
}

/** A worker that starts nothing, and hands the master's orders to `event`. */
async function scriptedWorker(master, event) {
  const options = { connectTimeoutMs: 30_000, reconnectTimeoutMs: 30_000, event };
  const worker = new MasterLink(findEndpoint({ master, token: TOKEN }), options);
  onTestFinished(() => worker.close());
  await worker.call('register', REGISTRATION);
  return worker;
}

/** The subscription of job j, with no driver behind it. */
async function bareSubscriber(master, exit = () => {}) {
  const bundle = await bundleJob('examples/offers.ts');
  const boot = { token: TOKEN, driver: { host: '127.0.0.1', port: 1, secure: false }, livenessTimeoutMs: 1000 };
  const terms = { id: 'j', settings: { name: 'j', bundle: bundle.id }, boot, isolation: 'process', failoverMs: 60_000 };
  const job = new Subscriber(findEndpoint({ master, token: TOKEN }), 30_000, terms, { exit, output() {}, offer() {} });
  onTestFinished(() => job.close());
  await job.open(bundle);
  return job;
}

test.each([
  [2, 1024, 2],
  [8, 300, 2],
  [0.5, 1024, 0],
  [8, 4096, 5],
])('of five tasks, an offer of %d cpus and %d MB launches %d', (cpus, memoryMb, count) => {
  expect(howManyToLaunch({ cpus, memoryMb }, 5)).toBe(count);
});

test('the example runs its tasks on what is offered', async () => {
  const { client, addWorker } = await testCluster();
  await addWorker({ cpus: 2, memoryMb: 1024 + 128 });
  const { id } = await client.submit('examples/offers.ts', { args: ['3'] });
  expect(await client.result(id)).toEqual(['task-0', 'task-1', 'task-2']);
  await logSays(client, id, /^offered 2 cpus and 1024 MB on .*: launching 2$/);
  await logSays(client, id, /^task-2 is finished \(reason: exited, source: evaluator\)$/);
});

test('the cluster() runtime bundles every module that has defined tasks', async () => {
  const { address, addWorker } = await testCluster();
  await addWorker();
  const driver = await attach(address, { modules: undefined });
  const results = await Promise.all([tasks.pid, example.greet].map((task) => driver.spawn(task, { count: 1 })));
  expect(results).toEqual([[expect.any(Number)], ['greet-0']]);
});

test('a rescinded offer cannot be accepted, and only a cluster makes offers', async () => {
  const { address, client, addWorker } = await testCluster();
  const worker = await addWorker();
  const driver = await attach(address);
  for await (const offer of driver.offers()) {
    await Promise.all([once(offer.rescinded, 'abort'), worker.stop()]);
    expect(await failureOf(offer.accept({ count: 1 }))).toMatchObject({ code: 'OFFER_RESCINDED' });
    break;
  }
  expect((await client.job('mine')).processes).toEqual([]);
  const next = (from, options) => failureOf(from.offers(options)[Symbol.asyncIterator]().next());
  expect(await next(driver, { timeoutMs: 1 })).toMatchObject({ code: 'TIMEOUT' });
  expect((await next(await testDriver({ isolation: 'inline' }))).message).toMatch(/only a cluster makes offers/);
});

test('a driver that subscribes again in time keeps its tasks, and hears what it missed', async () => {
  const { address, client, addWorker, restartMaster, folder } = await testCluster();
  await addWorker();
  const line = await cable(address);
  const driver = await attach(line.address, { failoverMs: 60_000 });
  const [kept, killed] = await driver.allocate({ count: 2 });
  const held = kept.submit(tasks.hold, { id: 'held', input: join(folder, 'gate') });
  const failures = [];
  driver.on('evaluatorFailed', ({ id, status }) => failures.push([id, status]));

  line.cut();
  process.kill(killed.pid, 'SIGKILL');
  await expect.poll(async () => (await client.job('mine')).processes.length, PATIENT).toBe(1);
  await restartMaster();
  line.mend();
  await expect
    .poll(() => failures, PATIENT)
    .toEqual([[killed.id, { state: 'failed', reason: 'exited', source: 'evaluator' }]]);
  writeFileSync(join(folder, 'gate'), '');
  expect(await held.result).toBe(kept.pid);
  await driver.close();
  expect(driver.log.filter((text) => text.startsWith('[held]'))).toEqual([
    `[held] holding in ${kept.pid}`,
    '[held] released',
  ]);
  expect(await client.jobs()).toMatchObject([{ name: 'mine', state: 'closed', attached: true }]);
});

test('a driver that closes while the master is away looks for it for masterTimeoutMs, and its job is closed', async () => {
  const { address, client, restartMaster } = await testCluster();
  const [patient, hasty] = await Promise.all([
    attach(address),
    attach(address, { name: 'hasty', masterTimeoutMs: 6000 }),
  ]);
  await restartMaster({ listen: '127.0.0.1:0' });
  const closed = patient.close();
  // This keeps the master away for longer than a driver waits for the end of its log.
  await hasty.close();
  await restartMaster();
  await closed;
  expect((await client.job('mine')).state).toBe('closed');
});

test('a job whose driver has closed stays closed if the master restarts before its last evaluator is gone', async () => {
  const { address, client, restartMaster } = await testCluster({ workerTimeoutMs: 60_000 });
  const doomed = deferred();
  const worker = await scriptedWorker(address, ({ type, key }) => type === 'kill' && doomed.resolve(key));
  const job = await bareSubscriber(address);
  await job.launch(['e1'], { count: 1 });
  const closed = job.close();
  const key = await doomed.promise;
  // The driver's process ends, so it cannot tell the next master.
  job.link.close();
  await closed;
  await restartMaster();
  await worker.call('register', { ...REGISTRATION, processes: [key], jobs: ['j'] });
  await worker.call('report', { number: 1, lines: [], exits: [[...key, { reason: 'was killed', clean: false }]] });
  expect((await client.job('j')).state).toBe('closed');
});

test('past its failover time, a driver has lost its evaluators and is told why', async () => {
  const { address, client, addWorker } = await testCluster();
  await addWorker();
  const line = await cable(address);
  const driver = await attach(line.address, { failoverMs: 50 });
  const [evaluator] = await driver.allocate({ count: 1 });
  line.cut();
  expect((await client.wait('mine')).error.message).toMatch(/did not subscribe again within 50 ms/);
  await expectGone([evaluator.pid]);
  line.mend();
  await expect.poll(() => evaluator.status?.state, PATIENT).toBe('lost');
  expect(await failureOf(driver.allocate({ count: 1 }))).toMatchObject({ code: 'DRIVER_FAILED' });
});

test('a status update is sent again until it is acknowledged, and the job sees it once', async () => {
  const { address, client } = await testCluster();
  const exit = { reason: 'exited with code 0', clean: true };
  const worker = await scriptedWorker(
    address,
    ({ type, key }) => type === 'start' && worker.tell('report', { number: 1, lines: [], exits: [[...key, exit]] }),
  );
  const seen = [];
  const job = await bareSubscriber(address, (...update) => seen.push(update));
  // The first acknowledgement is lost, as with its link, and the driver subscribes again.
  const tell = job.link.tell.bind(job.link);
  let acknowledgements = 0;
  job.link.tell = (method, params) => (method !== 'acknowledge' || ++acknowledgements > 1) && tell(method, params);
  await job.launch(['e1'], { count: 1 });
  await expect.poll(() => acknowledgements, PATIENT).toBe(1);
  job.subscribe();
  await expect.poll(() => acknowledgements, PATIENT).toBeGreaterThan(1);
  expect(seen).toEqual([['e1', exit]]);

  // One that the driver takes to be running, and the master has never heard of.
  job.evaluators.set('e2', true);
  job.subscribe();
  await expect
    .poll(() => seen[1]?.[1].status, PATIENT)
    .toEqual({ state: 'lost', reason: 'reconciliation', source: 'master' });
  expect((await client.job('j')).state).toBe('running');
});
