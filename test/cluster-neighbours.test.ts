import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testCluster } from './support/cluster.ts';
import { ROOT } from './support/command.ts';
import { WATCHED } from './support/watching.ts';

test.each(['process', 'thread'] as const)('a group spans two workers of one host, under %s', async (isolation) => {
  const { client, addWorker } = await testCluster();
  await Promise.all([addWorker({ cpus: 0.5 }), addWorker({ cpus: 0.5 })]);
  const args = [JSON.stringify({ groups: [{ name: 'g', size: 2 }], rounds: 1 })];
  const { id } = await client.submit(join(ROOT, WATCHED), { args, isolation });
  expect(await client.result(id)).toBe('done');
});
