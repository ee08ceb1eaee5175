/** @module-tag long */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { logSays, masterProcess, shoalAt, TOKEN, testClient, testCluster, workerProcess } from './support/cluster.ts';
import { SHOAL, start, startShoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';
import { expectGone } from './support/processes.ts';

const JOB = 'test/jobs/cluster.ts';

test('submit --wait gets its output once, and its result, through a SIGKILL of the master', async () => {
  const folder = testFolder();
  const first = await masterProcess(folder);
  const worker = await workerProcess(first.address);
  const waiting = shoalAt(first.address, 'submit', JOB, '--wait', '--', 'hold', join(folder, 'gate'));
  const [, pid] = await waiting.says(/holding in (\d+)/);
  first.child.kill('SIGKILL');
  await first.outcome;
  // The task ends, and the driver wants more, while there is no master.
  writeFileSync(join(folder, 'gate'), '');
  await masterProcess(folder, first.address);

  const { code, stdout, stderr } = await waiting.outcome;
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: `${pid}\n` });
  expect(stderr.match(/^\[.*/gm)).toEqual([`[hold-0] holding in ${pid}`, '[hold-0] released']);
  const client = testClient(first.address);
  expect(await client.workers()).toMatchObject([{ id: worker.id, state: 'active', processes: 0 }]);
  expect(await client.jobs()).toMatchObject([{ name: 'cluster', state: 'succeeded', runs: 1 }]);
});

test('submit --wait has the output and exit codes of run', async () => {
  const { address, addWorker, client } = await testCluster();
  await addWorker();
  const submit = (...args) => shoalAt(address, 'submit', '--wait', ...args);
  const [good, failed, missing, unincluded, refused] = await Promise.all([
    submit('examples/two-groups.ts', '--isolation', 'thread', '--cpus', '0.5').outcome,
    submit(JOB, '--', 'fail').outcome,
    submit('nowhere.ts').outcome,
    submit(JOB, '--include', 'nowhere').outcome,
    submit(JOB, '--priority', '1000').outcome,
  ]);
  expect(good).toMatchObject({ code: 0, stdout: '["Hello","Hello","Hello","Hello"]\n' });
  expect(failed).toMatchObject({ code: 1, stdout: '' });
  expect(failed.stderr).toMatch(/TASK_FAILED.*no good\n\s+at .*test\/jobs\/cluster\.ts:\d+/);
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('there is no job file') });
  expect(unincluded).toMatchObject({ code: 2, stderr: expect.stringContaining('nothing to include') });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('priority') });

  const interrupted = submit(JOB, '--', 'greedy');
  await interrupted.says(/shoal: waiting for more workers: even when idle, the cluster cannot hold 100 ×/);
  interrupted.child.kill('SIGINT');
  expect(await interrupted.outcome).toMatchObject({ code: 130, stdout: '' });
  expect((await client.job('cluster')).state).toBe('killed');
  expect((await client.master()).queuedRequests).toBe(0);
});

test('jobs, workers, status, logs, wait, restart and kill', async () => {
  const { address, addWorker } = await testCluster();
  const run = async (...args) => (await shoalAt(address, ...args).outcome).stdout;
  const id = (await run('submit', JOB, '--name', 'first one', '--env', 'API_KEY=hush', '--', 'surroundings')).trim();
  const again = JSON.parse(await run('restart', 'first one', '--json'));
  const following = run('logs', '-f', again.id);
  await addWorker({ host: 'n1', location: 'dc1/r2', memoryMb: 512 });
  expect(await following).toMatch(/^(shoal: .*\n)?hello from the driver\n$/);
  const [jobs, detail, workers, status, result, killed] = await Promise.all(
    [['jobs'], ['jobs', id], ['workers'], ['status', '--json'], ['wait', again.id], ['kill', again.id]].map((args) =>
      run(...args),
    ),
  );
  expect(jobs).toMatch(new RegExp(`^ID .*\n${id} +first one +admin +killed .*\n${again.id} .* succeeded `));
  expect(detail).toMatch(/^env +\{"API_KEY":"\*\*\*"\}$/m);
  expect(workers).toMatch(/n1 +\/dc1\/r2 +active +0\/4 +0\/512/);
  expect(JSON.parse(status)).toMatchObject({ workers: 1, config: { token: '***' } });
  expect(JSON.parse(result).key).toBe('hush');
  expect(killed).toBe(`${again.id} succeeded\n`);
});

test("logs ends with a failed job's error, and no command shows that twice", async () => {
  const { address, addWorker, client } = await testCluster();
  await addWorker();
  const run = (...args) => shoalAt(address, ...args).outcome;
  const { id } = await client.submit(JOB, { args: ['fail'] });
  const [followed, waited] = await Promise.all([
    run('logs', '--follow', id),
    run('submit', JOB, '--name', 'other', '--wait', '--', 'fail'),
  ]);
  const [plain, json] = await Promise.all([run('logs', id), run('logs', id, '--json')]);
  for (const { stdout, stderr } of [followed, waited, plain, json]) {
    expect((stdout + stderr).match(/no good/g), stdout + stderr).toHaveLength(1);
  }
  const error = expect.stringMatching(/TASK_FAILED.*no good\n\s+at .*test\/jobs\/cluster\.ts:\d+/);
  for (const outcome of [followed, plain]) expect(outcome).toEqual({ code: 0, stdout: error, stderr: '' });
  const { endedAt } = await client.job(id);
  expect(JSON.parse(json.stdout.trim().split('\n').at(-1))).toEqual({ time: endedAt, source: 'shoal', text: error });
});

test("jobs words a time as the status view does, also if the master's clock is ahead", async () => {
  const { address, client } = await testCluster();
  const now = Date.now();
  onTestFinished(() => void vi.useRealTimers());
  for (const [name, minutes] of Object.entries({ old: -205, ahead: 60 })) {
    vi.setSystemTime(now + minutes * 60_000);
    await client.submit(JOB, { name });
  }
  vi.useRealTimers();
  const { stdout } = await shoalAt(address, 'jobs').outcome;
  expect(stdout).toMatch(/ old .* 3 h 25 min .*\n.* ahead .* 0\.0 s /);
});

test('a worker that is killed takes its task and the child with it, and leaves the pool', async () => {
  const { address, client } = await testCluster({ workerTimeoutMs: 60_000 });
  const worker = await workerProcess(address);
  const { id } = await client.submit(JOB, { args: ['parent'] });
  const [, ...pids] = await logSays(client, id, /family (\d+) (\d+)/);
  worker.child.kill('SIGKILL');
  await expectGone([worker.child.pid, ...pids.map(Number)]);
  await expect(client.result(id)).rejects.toThrow(`the driver was lost with worker ${worker.id}`);
  expect(await client.master()).toMatchObject({ workers: 0, capacity: { cpus: 0 } });
});

test('SIGTERM to a worker aborts the signal of its task, whose job then hears of the loss', async () => {
  const { address, client } = await testCluster();
  const worker = await workerProcess(address);
  const { id } = await client.submit(JOB, { args: ['windDown'] });
  await logSays(client, id, /working/);
  worker.child.kill('SIGTERM');
  await logSays(client, id, /winding down/);
  await expect(client.result(id)).rejects.toThrow(`was lost with worker ${worker.id}: it was stopped`);
  expect((await worker.outcome).code).toBe(0);
});

test('a worker that falls silent leaves the pool, and comes back under its id', async () => {
  const { address, client } = await testCluster({ workerTimeoutMs: 2000 });
  const { child, id } = await workerProcess(address);
  child.kill('SIGSTOP');
  await expect.poll(() => client.workers(), { timeout: 30_000 }).toEqual([]);
  child.kill('SIGCONT');
  await expect.poll(() => client.workers(), { timeout: 30_000 }).toMatchObject([{ id, state: 'active' }]);
});

test('a worker without a master gives up, and names the address', async () => {
  const { address, restartMaster } = await testCluster();
  await restartMaster({ listen: '127.0.0.1:0' });
  const { code, stderr } = await shoalAt(address, 'worker', '--master-timeout', '0.2', '--dir', testFolder()).outcome;
  expect(code).toBe(1);
  expect(stderr).toContain(`found no master within 0.2 s: cannot reach ${address}`);
});

test.runIf(process.platform === 'linux')('a worker on one core advertises one cpu, and stops on SIGTERM', async () => {
  const { address, client } = await testCluster();
  const env = { SHOAL_MASTER: address, SHOAL_TOKEN: TOKEN, SHOAL_DIR: testFolder() };
  const script = `exec taskset -c "$(taskset -pc $$ | grep -o '[0-9]*$')" "$@"`;
  const worker = start('sh', ['-c', script, 'sh', process.execPath, SHOAL, 'worker'], { env });
  await worker.says(/registered/);
  expect(await client.workers()).toMatchObject([{ capacity: { cpus: 1 } }]);
  worker.child.kill('SIGTERM');
  expect((await worker.outcome).code).toBe(0);
  await expect.poll(() => client.workers(), { timeout: 10_000 }).toEqual([]);
});

test("the manual's scheduler places a job", async () => {
  const [, source] = readFileSync('docs/guides/clusters.md', 'utf8').match(/```ts\n(import \{ howManyFit.*?)```/s);
  const folder = testFolder({ 'first-fit.ts': source });
  const { address } = await masterProcess(
    join(folder, 'state'),
    undefined,
    '--scheduler',
    join(folder, 'first-fit.ts'),
  );
  await workerProcess(address);
  const client = testClient(address);
  expect(await client.result((await client.submit(JOB, { args: ['surroundings'] })).id)).toMatchObject({ args: [] });
});

test('a master makes its own token, reads credentials as they are saved, and takes a scheduler', async () => {
  const folder = testFolder({
    'people.json': `\uFEFF{\r\n"alice": "${TOKEN}"\r\n}\r\n`,
    'never.mjs': `export default () => ({ enqueue: ({ count }) => console.error('asked for', count), cancel() {}, grants: () => [] })`,
  });
  const flags = [
    '--state',
    'state',
    '--listen',
    '127.0.0.1:0',
    '--credentials',
    'people.json',
    '--scheduler',
    'never.mjs',
  ];
  const master = startShoal(['master', ...flags], { cwd: folder, env: { SHOAL_TOKEN: '' } });
  const [, address] = await master.says(/leads at (\S+)\n.*token is in state\/token/);
  await testClient(address, `alice:${TOKEN}`).submit(JOB);
  await workerProcess(address, '--token-file', join(folder, 'state/token'));
  await master.says(/asked for 1/);
  const { stdout } = await shoalAt(address, 'jobs', '--json', '--token-file', join(folder, 'state/token')).outcome;
  expect(JSON.parse(stdout)).toMatchObject([{ principal: 'alice', state: 'queued' }]);
  master.child.kill('SIGTERM');
  expect((await master.outcome).code).toBe(0);
});
