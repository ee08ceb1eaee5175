// The master is loaded from its source, so that its store can be made small.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleJob, startWorker } from 'shoal/cluster';
import { decode, encode } from 'shoal/codec';
import { expect, onTestFinished, test } from 'vitest';
import { STORE_LIMITS } from '../packages/base/src/store/state-table.ts';
import { LIMITS } from '../packages/cluster/src/limits.ts';
import { startMaster } from '../packages/cluster/src/master/master.ts';
import { openFileStore } from '../packages/cluster/src/store/file-store.ts';
import { logSays, TOKEN, testClient } from './support/cluster.ts';
import { fakeEtcd } from './support/fake-etcd.ts';
import { testFolder } from './support/folder.ts';

const JOB = 'test/jobs/hoarding.ts';
const KIB = 1024;
Object.assign(STORE_LIMITS, { totalBytes: 1024 * KIB });

async function smallCluster(options = {}) {
  const state = testFolder();
  const master = await startMaster({ state, listen: '127.0.0.1:0', token: TOKEN, ...options });
  onTestFinished(() => master.close());
  const addWorker = async () => {
    const worker = await startWorker({ master: master.address, token: TOKEN, cpus: 4, directory: testFolder() });
    onTestFinished(() => worker.stop());
  };
  return { state, master, addWorker, client: testClient(master.address, TOKEN, { reconnectTimeoutMs: 1000 }) };
}

test('a job that would take most of the store fails alone, and gives its room back', async () => {
  const { client, addWorker } = await smallCluster();
  await addWorker();
  const run = async (count: number) =>
    client.result((await client.submit(JOB, { args: [`${count}`, `${100 * KIB}`], restarts: 1 })).id);
  await expect(run(9)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining('quota') });
  expect(await run(4)).toBe(4);
});

test('submissions that would fill the store are refused, and the master serves on', async () => {
  const { client } = await smallCluster();
  const submit = (name: string, length: number) => client.submit(JOB, { name, args: ['x'.repeat(length)] });
  for (const name of 'abc') await submit(name, 230 * KIB);
  for (const name of 'de') await expect(submit(name, 230 * KIB)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  expect(await submit('small', 1)).toMatchObject({ state: 'queued' });
  expect(await client.kill('a')).toMatchObject({ state: 'killed' });
});

test('a job whose log cannot be written fails', async () => {
  const { client, state, addWorker } = await smallCluster();
  await addWorker();
  const { id } = await client.submit(JOB, { args: ['0', '0'] });
  writeFileSync(join(state, 'logs', id), '');
  await expect(client.result(id)).rejects.toMatchObject({ code: 'WRITE_FAILED' });
});

test('a job that one master had begun to fail is stopped by the next', async () => {
  const { client, state, master, addWorker } = await smallCluster();
  await addWorker();
  const { id } = await client.submit('test/jobs/cluster.ts', { args: ['windDown'] });
  await logSays(client, id, /working/);
  await master.close();
  const store = await openFileStore(join(state, 'state'));
  const error = { name: 'ShoalError', code: 'WRITE_FAILED', message: 'the disk was full' };
  await store.write([[`job/${id}`, encode({ ...decode(store.get(`job/${id}`)), error })]]);
  await store.close();
  const next = await smallCluster({ state, listen: master.address });
  expect(await next.client.wait(id)).toMatchObject({ job: { state: 'failed' }, error });
});

test('a submission that is refused keeps no room in etcd', async () => {
  const [first, refused, next] = await Promise.all(
    ['first', 'refused', 'next'].map((name) => {
      const folder = testFolder({ 'job.js': `export default { main: () => '${name}' };` });
      return bundleJob(join(folder, 'job.js'));
    }),
  );
  const { sharedBundleBytes } = LIMITS;
  onTestFinished(() => void Object.assign(LIMITS, { sharedBundleBytes }));
  Object.assign(LIMITS, { sharedBundleBytes: 2.5 * first.bytes.length });
  const { client } = await smallCluster({ etcd: { urls: [await fakeEtcd([])] } });
  await client.submitBundle(first, { name: 'a' });
  await expect(client.submitBundle(refused, { name: 'a' })).rejects.toMatchObject({ code: 'DUPLICATE_JOB' });
  expect(await client.submitBundle(next, { name: 'b' })).toMatchObject({ state: 'queued' });
  await expect(client.submitBundle(refused, { name: 'c' })).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
});
