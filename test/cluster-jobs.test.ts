import { existsSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMaster } from 'shoal/cluster';
import { expect, test } from 'vitest';
import { cable } from './support/cable.ts';
import { logSays, testClient, testCluster } from './support/cluster.ts';
import { failureOf } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { expectGone } from './support/processes.ts';

const JOB = 'test/jobs/cluster.ts';

async function textsOf(lines) {
  const texts = [];
  for await (const { text } of lines) texts.push(text);
  return texts;
}

test('a live name is unique, and an ended or unknown job answers at once', async () => {
  const { client } = await testCluster();
  const { id } = await client.submit(JOB, { name: 'train' });
  expect(await failureOf(client.submit(JOB, { name: 'train' }))).toMatchObject({ code: 'DUPLICATE_JOB' });
  expect((await client.job('train')).waiting).toMatch(/It has no workers/);
  await client.kill('train');
  expect((await client.master()).queuedRequests).toBe(0);
  expect(await failureOf(client.result(id))).toMatchObject({
    code: 'JOB_KILLED',
    message: 'train was killed by admin',
  });
  expect(await failureOf(client.wait('nothing'))).toMatchObject({ code: 'NOT_FOUND' });
  expect((await client.submit(JOB, { name: 'train' })).id).not.toBe(id);
});

test('a wait by name keeps to its job, even if another takes the name while the link is down', async () => {
  const { address, client } = await testCluster();
  const line = await cable(address);
  const far = testClient(line.address);
  const { id } = await client.submit(JOB, { name: 'train' });
  const waiting = far.wait('train');
  await far.jobs();
  line.cut();
  await client.kill((await client.restart('train')).id);
  line.mend();
  expect((await waiting).job.id).toBe(id);
});

test('a batch of jobs whose drivers alone would fill the cluster runs to its end', async () => {
  const { client, addWorker } = await testCluster();
  const jobs = await Promise.all(['a', 'b', 'c'].map((name) => client.submit(JOB, { name, args: ['pid'] })));
  await addWorker({ memoryMb: 3 * 128 });
  expect(await Promise.all(jobs.map(({ id }) => client.result(id)))).toEqual(Array(3).fill([expect.any(Number)]));
});

test('a worker with a long grace time lets its tasks finish, and marks their bundle as in use', async () => {
  const { client, addWorker, restartMaster, folder } = await testCluster();
  const worker = await addWorker();
  const { id } = await client.submit(JOB, { args: ['holdOnce', join(folder, 'gate')] });
  const [, pid] = await logSays(client, id, /holding in (\d+)/);
  // Another worker in the same folder goes by this time when it sweeps.
  const archive = join(folder, 'worker/bundles', `${(await client.job(id)).settings.bundle}.gz`);
  utimesSync(archive, 0, 0);
  await restartMaster();
  await expect.poll(() => statSync(archive).mtimeMs, { timeout: 20_000 }).toBeGreaterThan(0);

  const stopped = worker.stop({ graceMs: 600_000 });
  await expect.poll(() => client.workers(), { timeout: 20_000 }).toMatchObject([{ state: 'leaving' }]);
  writeFileSync(join(folder, 'gate'), '');
  expect(await client.result(id)).toEqual([Number(pid)]);
  await stopped;
});

test('a driver that always dies runs three times with two restarts, also across a change of master', async () => {
  const { client, addWorker, restartMaster, folder } = await testCluster();
  await addWorker();
  const { id } = await client.submit(JOB, { args: ['die', join(folder, 'gate')], restarts: 2 });
  const result = failureOf(client.result(id));
  await logSays(client, id, /run 2/);
  await restartMaster();
  writeFileSync(join(folder, 'gate'), '');
  expect(await result).toMatchObject({ code: 'DRIVER_FAILED', message: expect.stringMatching(/SIGKILL.* 2 times/) });
  expect(await client.job(id)).toMatchObject({ state: 'failed', runs: 3 });
  expect((await textsOf(client.logs(id))).filter((text) => text.startsWith('run'))).toEqual([
    'run 1',
    'run 2',
    'run 3',
  ]);
});

test("a driver moves to another worker under the job's own policy, with its evaluators and store", async () => {
  const { client, addWorker, folder } = await testCluster();
  const job = `import job from ${JSON.stringify(join(process.cwd(), JOB))}; export default { ...job, options: { restarts: 1 } };`;
  const first = await addWorker({ host: 'first' });
  const { id } = await client.submit(join(testFolder({ 'job.ts': job }), 'job.ts'), {
    args: ['move', join(folder, 'gate')],
  });
  await logSays(client, id, /cannot hold 1 × .* on second/);
  await addWorker({ host: 'second' });
  const [, pid] = await logSays(client, id, /holding in (\d+)/);
  await first.stop();
  await logSays(client, id, /recovered/);
  writeFileSync(join(folder, 'gate'), '');
  expect(await client.result(id)).toEqual({ held: Number(pid), moved: true });
});

test('a master with empty state gives waiting clients an error, and old tasks end', async () => {
  const { client, addWorker, restartMaster, folder } = await testCluster();
  await addWorker();
  const { id } = await client.submit(JOB, { args: ['hold', join(folder, 'never')] });
  const result = failureOf(client.result(id));
  const pids = [await logSays(client, id, /driver (\d+)/), await logSays(client, id, /holding in (\d+)/)];
  await restartMaster({ state: join(folder, 'empty') });
  expect(await result).toMatchObject({ code: 'NOT_FOUND', message: `the master knows no job ${id}` });
  await expectGone(
    pids.map(([, pid]) => Number(pid)),
    20_000,
  );
});

test('result and logs outlast the worker and the master, until they are cleaned up', async () => {
  const { client, addWorker, restartMaster, folder } = await testCluster();
  process.env.SHOAL_TOKEN = 'the secret of the worker';
  const worker = await addWorker();
  const { id } = await client.submit(JOB, { args: ['surroundings', '$(a) "b"'], env: { API_KEY: 'hush' } });
  const result = await client.result(id);
  delete process.env.SHOAL_TOKEN;
  expect(result).toEqual({ args: ['$(a) "b"'], cwd: expect.stringContaining(id), key: 'hush' });
  await expect.poll(() => existsSync(result.cwd), { timeout: 10_000 }).toBe(false);
  await worker.stop();
  await restartMaster();
  expect(await textsOf(client.logs(id))).toEqual(['hello from the driver']);
  expect(await client.result(id)).toEqual(result);

  await restartMaster({ keepJobsMs: 1 });
  await expect.poll(() => client.jobs(), { timeout: 10_000 }).toEqual([]);
  expect(readdirSync(join(folder, 'master/logs'))).not.toContain(id);
  expect(readdirSync(join(folder, 'worker/work'))).toEqual([]);
});

test('metrics come in three tiers, or not at all', async () => {
  const { client, addWorker, restartMaster } = await testCluster();
  await addWorker({ cpus: 3 });
  for (const tier of ['latest', 'recent', 'history']) {
    const [{ points }] = await client.metrics(tier, { prefix: 'shoal_capacity_cpus' });
    expect(points.at(-1).value).toBe(3);
  }
  await restartMaster({ metrics: false });
  expect(await client.metrics('recent')).toEqual([]);
});

test("a restartable driver's messages are not held to the limit on a client's", async () => {
  const { client, addWorker } = await testCluster();
  await addWorker();
  const { id } = await client.submit(JOB, { args: ['large'], restarts: 1 });
  expect(await client.result(id)).toEqual([66 * 2 ** 20]);
});

test('a master whose state is taken away stops, and acknowledges nothing more', async () => {
  const state = testFolder();
  const master = await startMaster({ state, listen: '127.0.0.1:0' });
  const client = testClient(master.address, master.token, { reconnectTimeoutMs: 0 });
  await client.submit(JOB);
  rmSync(join(state, 'state'), { recursive: true });
  const failures = await Promise.all([master.ended, client.kill('cluster')].map(failureOf));
  expect(failures.map(({ code }) => code)).toEqual(['STORE_FAILED', expect.stringMatching(/STORE_FAILED|UNREACHABLE/)]);
});

test('a master without metrics gives empty lists, and refuses an unknown tier', async () => {
  const { client } = await testCluster({ metrics: false });
  expect(await Promise.all(['latest', 'recent', 'history'].map((tier) => client.metrics(tier)))).toEqual([[], [], []]);
  await expect(client.metrics('weekly')).rejects.toThrow(/latest.*recent.*history/);
});
