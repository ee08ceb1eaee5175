// Runs inside scripts/testbeds/etcd.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { masterProcess, shoalAt, testClient, workerProcess } from '../support/cluster.ts';
import { testFolder } from '../support/folder.ts';

const JOB = 'test/jobs/cluster.ts';
const FAILOVER_MS = 5000;

/** Three masters that share no disk. The first leads. A job is running, and another is queued with a new bundle. */
async function busyCluster() {
  const flags = ['--etcd', process.env.ETCD_URLS, '--etcd-prefix', randomUUID()];
  const masters = [];
  while (masters.length < 3) masters.push(await masterProcess(testFolder(), '127.0.0.1:0', ...flags));
  const all = masters.map(({ address }) => address).join();
  const worker = await workerProcess(all, '--cpus', '1');
  const gate = join(testFolder(), 'gate');
  const waiting = shoalAt(all, 'submit', JOB, '--wait', '--', 'hold', gate);
  const [, pid] = await waiting.says(/holding in (\d+)/);
  const client = testClient(all);
  const queued = await client.submit('examples/two-groups.ts', { driver: { cpus: 0.5 }, evaluator: { cpus: 0.1 } });
  expect(await client.job(queued.id)).toMatchObject({ state: 'queued' });

  return {
    masters,
    client,
    /** Resolves once the same client and the same worker are served again. */
    async failOver(signal) {
      const since = performance.now();
      masters[0].child.kill(signal);
      await Promise.any(masters.slice(1).map((master) => master.says(/leads at/)));
      await expect
        .poll(() => client.workers(), { timeout: 30_000 })
        .toMatchObject([{ id: worker.id, state: 'active' }]);
      const elapsedMs = performance.now() - since;
      console.log(`${signal}: served again after ${Math.round(elapsedMs)} ms`);
      expect(elapsedMs).toBeLessThan(FAILOVER_MS);
    },
    async expectNoJobLost() {
      writeFileSync(gate, '');
      const { code, stdout, stderr } = await waiting.outcome;
      expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: `${pid}\n` });
      expect(stderr.match(/^\[.*/gm)).toEqual([`[hold-0] holding in ${pid}`, '[hold-0] released']);
      expect(stderr).toContain('has taken over');
      expect(await client.result(queued.id)).toEqual(Array(4).fill('Hello'));
    },
  };
}

test('a standby takes over from a killed leader, and no job is lost', async () => {
  const { failOver, expectNoJobLost } = await busyCluster();
  await failOver('SIGKILL');
  await expectNoJobLost();
});

test('a standby takes over from a paused leader, which writes nothing when it wakes', async () => {
  const { masters, client, failOver, expectNoJobLost } = await busyCluster();
  const [old, ...standbys] = masters;
  const loyal = testClient(old.address, undefined, { reconnectTimeoutMs: 500 });
  await loyal.jobs();
  await failOver('SIGSTOP');
  // This waits in the old leader's socket, and is the first thing that it sees.
  const staleKill = loyal.kill('cluster').catch((error) => error);
  await new Promise(setImmediate);
  old.child.kill('SIGCONT');
  await old.says(/leads no more.*standing by/s);
  expect(await staleKill).toBeInstanceOf(Error);
  await expectNoJobLost();

  // The old leader leads again, from what the other one wrote.
  const before = await client.jobs();
  for (const { child } of standbys) child.kill('SIGKILL');
  expect(await testClient(old.address).jobs()).toEqual(before);
  expect(before.map(({ state }) => state)).toEqual(['succeeded', 'succeeded']);
});
