// The master is loaded from its source, so that its store can be made small.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startWorker } from 'shoal/cluster';
import { expect, onTestFinished, test } from 'vitest';
import { STORE_LIMITS } from '../packages/base/src/store/state-table.ts';
import { startMaster } from '../packages/cluster/src/master/master.ts';
import { TOKEN, testClient } from './support/cluster.ts';
import { testFolder } from './support/folder.ts';

const JOB = 'test/jobs/hoarding.ts';
const KIB = 1024;
Object.assign(STORE_LIMITS, { totalBytes: 1024 * KIB });

async function smallCluster() {
  const state = testFolder();
  const master = await startMaster({ state, listen: '127.0.0.1:0', token: TOKEN });
  onTestFinished(() => master.close());
  const addWorker = async () => {
    const worker = await startWorker({ master: master.address, token: TOKEN, cpus: 4, directory: testFolder() });
    onTestFinished(() => worker.stop());
  };
  return { state, addWorker, client: testClient(master.address, TOKEN, { reconnectTimeoutMs: 1000 }) };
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
