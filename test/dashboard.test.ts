/** @module-tag long */
import { type IncomingMessage, request } from 'node:http';
import { runJob } from 'shoal';
import { cluster } from 'shoal/cluster';
import { expect, test } from 'vitest';
import watched from './jobs/watched.ts';
import { shoalAt, TOKEN, testCluster } from './support/cluster.ts';
import { dashboardOf, eventually, runWatched, WATCHED } from './support/watching.ts';

const SMALL = { groups: [{ name: 'g', size: 2, slow: 1, delayMs: 10 }], say: 'hello' };

test('it needs its token, answers only its own page, and restarts and kills the job', async () => {
  const running = runWatched(SMALL, ['--ui', '--quiet']);
  const { origin, token, view, post } = await dashboardOf(running);
  const ask = (method: string, path: string, headers = {}) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      request(origin, { method, path, headers }, (response) => resolve(response.resume()))
        .on('error', reject)
        .end();
    });
  const statusOf = async (...args: Parameters<typeof ask>) => (await ask(...args)).statusCode;
  const authorization = `Bearer ${token}`;

  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect((await ask('GET', '/')).headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(await statusOf('GET', '/app.js')).toBe(200);
  expect(await statusOf('GET', '/api/view')).toBe(401);
  expect(await statusOf('GET', `/api/view?token=${token}`)).toBe(401);
  expect(await statusOf('POST', '/api/kill?job=run-1', { authorization: 'Bearer wrong' })).toBe(401);
  expect(await statusOf('GET', '/api/view', { authorization, host: 'shoal.example' })).toBe(403);
  expect(await statusOf('POST', '/api/kill?job=run-1', { authorization, origin: 'http://127.0.0.1:1' })).toBe(403);
  expect(await statusOf('GET', '/api/kill?job=run-1', { authorization })).toBe(404);
  expect(await statusOf('GET', '/../cli.js', { authorization })).toBe(404);
  expect(await statusOf('GET', '//', { authorization })).toBe(400);

  await running.says(/hello/);
  expect(await post('restart?job=run-1')).toBe('run-2');
  await running.says(/hello.*starts again.*hello/s);
  const { overview, job } = await eventually(async () => {
    const latest = await view();
    expect(latest.job.log.lines.map(({ text }) => text)).toEqual(['hello']);
    return latest;
  });
  expect((await view('run-2', { cursor: job.log.cursor })).job.log.lines).toEqual([]);
  expect(overview.jobs).toMatchObject([
    { id: 'run-2', name: 'watched.ts', phase: 'running', actions: ['restart', 'kill'] },
    { id: 'run-1', phase: 'killed', actions: [] },
  ]);
  expect((await view('run-1')).job.snapshot.status).toMatchObject({ final: true, tasks: { running: 0, stopped: 2 } });
  expect(await post('kill?job=run-1')).toEqual({ error: 'run-1 has been restarted already' });
  // With no page open, the command exits as soon as the job has gone.
  await post('kill?job=run-2').catch(() => {});
  expect(await running.outcome).toMatchObject({ code: 130, stdout: '' });
});

test('the status has the routes that values really take, the straggler and the stalls', async () => {
  const groups = [
    { name: 'small', size: 7, slow: 5, delayMs: 800 },
    { name: 'large', size: 9, floats: 2 ** 18, slow: 0, delayMs: 800 },
    { name: 'mesh', size: 4, floats: 2 ** 17, slow: 0, delayMs: 800 },
    { name: 'stuck', size: 3, stuck: 2 },
    { name: 'short', size: 4, submit: 2 },
  ];
  const { view } = await dashboardOf(runWatched({ groups }, ['--ui'], { STALL_MS: '2000' }));
  const operators = (gradient: object, weights: object) =>
    [gradient, { shape: 'direct' }, { shape: 'tree' }, weights].map((route) => ({ route }));
  await eventually(async () => {
    const { status } = (await view()).job.snapshot;
    const { small, large, mesh, stuck, short } = Object.fromEntries(status.groups.map((group) => [group.name, group]));
    expect(status).toMatchObject({ evaluators: { ready: 25 }, tasks: { running: 25 } });
    expect(small).toMatchObject({ straggler: 'small-5', operators: operators({ shape: 'direct' }, { shape: 'tree' }) });
    expect(small.operators[3].route.links).toHaveLength(6);
    const ring = { shape: 'ring', links: Array.from({ length: 9 }, (_, rank) => [rank, (rank + 1) % 9]) };
    expect(large).toMatchObject({ operators: operators(ring, { shape: 'trees' }) });
    expect(mesh.operators[0].route.shape).toBe('direct');
    expect(mesh.operators[0].route.links).toHaveLength(4 * 3);
    expect(large.bytesPerSecond).toBeGreaterThan(0);
    expect(stuck.wait).toMatchObject({ stalled: true, blockers: ['stuck-2'] });
    expect(short).toMatchObject({ state: 'filling', filled: 2, wait: { text: expect.stringContaining('2 of the 4') } });
  });
});

test('shoal ui shows a cluster and both kinds of job, and restarts and kills them', async () => {
  const { address, client, addWorker } = await testCluster();
  await addWorker({ host: 'n1' });
  const args = [JSON.stringify(SMALL)];
  const runtime = cluster({ master: address, token: TOKEN, name: 'attached' });
  const logger = { info() {}, warn() {} };
  const attached = runJob(watched, { runtime, address: '127.0.0.1', args, logger, isolation: 'thread' }).catch(
    (error) => error,
  );
  const submitting = shoalAt(address, 'submit', WATCHED, '--wait', '--isolation', 'thread', '--', ...args);
  const { view, post } = await dashboardOf(shoalAt(address, 'ui'));
  await submitting.says(/^shoal: .* g 2\/2 running/m);
  const { id } = await client.job('watched');

  await eventually(async () => {
    const { jobs, workers } = (await view()).overview;
    expect(workers).toMatchObject([{ name: 'n1', use: [{ used: 2, capacity: 4 }, {}] }]);
    expect(jobs).toHaveLength(2);
    for (const { job } of await Promise.all(jobs.map((entry) => view(entry.id)))) {
      expect(job.snapshot.status.groups[0].rounds).toBeGreaterThan(0);
    }
    expect((await view(id)).job.log.lines).toContainEqual(expect.objectContaining({ source: 'g-0', text: 'hello' }));
  });
  // The latest sample may be a second old.
  await eventually(async () => {
    const [cpus] = (await view()).charts;
    expect(cpus.series.map(({ points }) => points.at(-1)[1])).toEqual([2, 4]);
  });
  expect((await view('absent')).job).toBeUndefined();

  const [next] = await Promise.all([post(`restart?job=${id}`), post('kill?job=attached')]);
  await post(`kill?job=${next}`);
  expect((await client.jobs()).map(({ state }) => state)).toEqual(['killed', 'killed', 'killed']);
  expect(await attached).toBeInstanceOf(Error);
  for (const job of [id, 'attached']) {
    const { status, error } = await client.snapshot(job);
    expect(status).toMatchObject({ tasks: { running: 0 }, evaluators: { peak: 2 }, bytesPerSecond: 0 });
    expect(status.rounds).toBeGreaterThan(0);
    expect(error.title).toBe('ShoalError [JOB_KILLED]');
  }
});
