import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMaster } from 'shoal/cluster';
import { expect } from 'vitest';
import { TOKEN, testClient, testCluster } from './cluster.ts';
import { ROOT } from './command.ts';
import { testFolder } from './folder.ts';

export const FIXTURES = join(ROOT, 'test/fixtures/format-1');

/** Each key in etcd, with its value in base64. */
export function etcdDump(): [key: string, value: string][] {
  return readFileSync(join(FIXTURES, 'etcd.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Starts a master on a copy of a fixture's folder, checks what it knows, and runs the live jobs to their ends. */
export async function expectToOpenWhole(fixture: string, options = {}) {
  const state = join(testFolder(), 'master');
  cpSync(join(FIXTURES, fixture), state, { recursive: true });
  // The jobs grow older with each day.
  const settings = { state, keepJobsMs: 1000 * 365 * 86_400_000, ...options };

  // A first master, with little patience, gives up on the fixture's worker.
  const first = await startMaster({ ...settings, listen: '127.0.0.1:0', token: TOKEN, workerTimeoutMs: 2000 });
  try {
    const client = testClient(first.address);
    await expect.poll(() => client.workers(), { timeout: 30_000 }).toEqual([]);
    client.close();
  } finally {
    await first.close();
  }

  const { client, addWorker } = await testCluster(settings);
  const logOf = async (job) => {
    const lines = [];
    for await (const { source, text } of client.logs(job)) lines.push(`${source}: ${text}`);
    return lines;
  };
  expect((await client.jobs()).map(({ name, state, priority }) => [name, state, priority])).toEqual([
    ['succeeded', 'succeeded', 0],
    ['failed', 'failed', 0],
    ['killed', 'killed', 0],
    ['running', expect.stringMatching(/queued|running/), 0],
    ['queued', 'queued', -5],
  ]);
  expect(await client.result('succeeded')).toEqual({ sums: [3, 3], label: 'first' });
  expect(await logOf('succeeded')).toContainEqual(expect.stringMatching(/: adding$/));
  const error = await client.result('failed').catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'RangeError', message: 'bad row', code: 'BAD_ROW', row: 7 });
  expect(error.cause).toMatchObject({ name: 'TypeError', message: 'not a number', column: 'price' });
  expect(error.stack).toContain('job.ts');
  expect(await logOf('failed')).toEqual(['driver: about to fail']);
  await expect(client.result('killed')).rejects.toMatchObject({ code: 'JOB_KILLED' });
  expect(await logOf('killed')).toEqual(['driver: ready']);
  // These jobs ended before masters kept figures.
  expect(await Promise.all(['succeeded', 'failed'].map((job) => client.snapshot(job)))).toMatchObject([
    { state: 'succeeded', status: undefined, result: { text: '{"sums":[3,3],"label":"first"}' } },
    { state: 'failed', status: undefined, error: { title: 'RangeError', message: 'bad row' } },
  ]);

  await addWorker({ cpus: 8, memoryMb: 4096 });
  expect(await client.result('queued')).toEqual({ sums: [30, 30], label: 'second' });
  expect(await client.result('running')).toEqual({
    attempt: 1,
    doubled: [42],
    seen: ['1', String(2n ** 70n)],
    weights: [0.5, -2],
  });
  expect((await logOf('running'))[0]).toBe('driver: ready');
}
