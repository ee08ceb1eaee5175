// Runs inside scripts/testbeds/etcd.
import { expect, test } from 'vitest';
import { testCluster } from '../support/cluster.ts';

test('a job that would fill the state in etcd fails alone', async () => {
  const { client, addWorker } = await testCluster({ etcd: { urls: process.env.ETCD_URLS.split(',') } });
  await addWorker();
  const run = async (count: number) => {
    const { id } = await client.submit('test/jobs/hoarding.ts', { args: [`${count}`, `${2 ** 24}`], restarts: 1 });
    return client.result(id);
  };
  await expect(run(9)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining('quota') });
  expect(await run(1)).toBe(1);
});
