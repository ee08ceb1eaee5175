import { runJob } from 'shoal';
import { cluster } from 'shoal/cluster';
import { describe, expect, test } from 'vitest';
import { tasks } from './jobs/stopping.ts';
import { logSays, shoalAt, TOKEN, testCluster, workerProcess } from './support/cluster.ts';
import { shoal, startShoal } from './support/command.ts';
import { failureOf, testDriver } from './support/driver.ts';

const JOB = 'test/jobs/stopping.ts';
const OVERDUE = /was killed, because deaf\S* did not return within 50 ms/;

describe('a task that outlasts the grace time is killed, and that is said', () => {
  test("after close(), a spawn's signal and the driver's close", async () => {
    const driver = await testDriver({ graceMs: 50, isolation: 'inline' });
    const [first, second] = await driver.allocate({ count: 2 });
    const closed = first.submit(tasks.deaf, { id: 'deaf-closed' });
    await Promise.all([closed.running, second.submit(tasks.deaf, { id: 'deaf-left' }).running]);
    closed.close();
    expect((await failureOf(closed.result)).message).toMatch(OVERDUE);
    const aborter = new AbortController();
    driver.on('taskRunning', () => aborter.abort());
    await failureOf(driver.spawn(tasks.deaf, { count: 1, signal: aborter.signal }));
    await driver.close();
    expect(driver.log.filter((line) => OVERDUE.test(line))).toHaveLength(3);
  });

  test.each([
    ['SIGINT', 130, '0'],
    ['SIGTERM', 143, '1'],
  ] as const)('after %s', async (signal, code, restarts) => {
    const { child, says, outcome } = startShoal(['run', JOB, '--grace', '0.05', '--restarts', restarts, '--', 'deaf']);
    await says(/ready/);
    child.kill(signal);
    expect(await outcome).toMatchObject({ code, stderr: expect.stringMatching(OVERDUE) });
  });

  test('after `shoal kill`', async () => {
    const { address, client, addWorker } = await testCluster();
    await addWorker();
    const id = (await shoalAt(address, 'submit', JOB, '--grace', '0.05', '--', 'deaf').outcome).stdout.trim();
    await logSays(client, id, /ready/);
    expect((await client.kill(id)).state).toBe('killed');
    await logSays(client, id, OVERDUE);
  });

  test("after its worker's SIGTERM, by the job's own option", async () => {
    const { address, client } = await testCluster();
    const worker = await workerProcess(address);
    const { id } = await client.submit(JOB, { args: ['deaf'], env: { OWN_GRACE_MS: '50' } });
    await logSays(client, id, /ready/);
    worker.child.kill('SIGTERM');
    await logSays(client, id, /was killed, because it did not stop within 50 ms/);
    expect((await client.job(id)).settings.graceMs).toBe(50);
  });
});

test.each(['worker stops', 'job is killed'])("an attached job's threads wind down when its %s", async (how) => {
  const { address, client, addWorker } = await testCluster();
  const worker = await addWorker();
  const modules = [new URL('./jobs/stopping.ts', import.meta.url).href];
  const runtime = cluster({ master: address, token: TOKEN, name: 'saver', modules });
  const driver = await testDriver({ runtime, isolation: 'thread', graceMs: 60_000 });
  const failure = failureOf(driver.spawn(tasks.saving, { count: 1 }));
  await logSays(client, 'saver', /ready/);
  // All of a worker's grace time comes after the signal, however long it is.
  await (how === 'worker stops' ? worker.stop({ graceMs: 600_000 }) : client.kill('saver'));
  await logSays(client, 'saver', /saved/);
  await logSays(client, 'saver', /flushed/);
  expect((await failure).code).toBe('EVALUATOR_FAILED');
});

test('Kubernetes lets a Pod outlast the grace time', async () => {
  const { stdout } = await shoal('run', JOB, '--on', 'kubernetes', '--grace', '40', '--dry-run');
  expect(stdout.match(/(?<="terminationGracePeriodSeconds": )\d+/g)).toEqual(['125', '125']);
});

test('a bad grace time is refused', async () => {
  expect((await failureOf(testDriver({ graceMs: -1 }))).message).toMatch(/graceMs.*milliseconds/);
  expect(await shoal('run', JOB, '--grace=-1')).toMatchObject({ code: 2, stderr: expect.stringMatching(/from 0/) });
});

describe('a service that does not stop', () => {
  const FULL = { code: 'EVALUATOR_FAILED', message: expect.stringMatching(/service did not stop.*disk is full/) };
  const logger = { info() {}, warn() {} };
  const writeOn = async (driver, mode = 'throws') => {
    const [evaluator] = await driver.allocate({ count: 1 });
    await evaluator.submit(tasks.write, { id: 'write', input: mode }).result;
    return evaluator;
  };

  test.each(['process', 'thread', 'inline'] as const)('fails the call that closed it, under %s', async (isolation) => {
    const driver = await testDriver({ isolation });
    expect(await failureOf(driver.spawn(tasks.write, { count: 1, input: () => 'throws' }))).toMatchObject(FULL);
    const error = await failureOf((await writeOn(driver)).close());
    expect(error).toMatchObject({ ...FULL, cause: expect.any(RangeError) });
  });

  test('fails that call if it has to be killed', async () => {
    const driver = await testDriver({ graceMs: 50, isolation: 'thread' });
    const { message } = await failureOf(driver.spawn(tasks.write, { count: 1, input: () => 'hangs' }));
    expect(message).toMatch(/service did not stop.*killed.*within 50 ms/);
  });

  test('fails the job, unless the job has caught that or killed the evaluator', async () => {
    const run = (end) =>
      runJob({ main: async (driver) => end(await writeOn(driver), driver) }, { logger, isolation: 'inline' });
    expect(await failureOf(run(() => 'left open'))).toMatchObject(FULL);
    expect(await failureOf(run((evaluator) => void evaluator.close()))).toMatchObject(FULL);
    expect(await failureOf(run((evaluator, driver) => evaluator.close() && driver.idle()))).toMatchObject(FULL);
    expect(await run((evaluator) => evaluator.close().catch(() => 'caught'))).toBe('caught');
    expect(await run((evaluator) => evaluator.kill())).toBeUndefined();
  });

  test('fails a job that never heard that its evaluator died', async () => {
    const main = async (driver) => {
      process.kill((await writeOn(driver)).pid, 'SIGKILL');
      await driver.idle();
    };
    expect((await failureOf(runJob({ main }, { logger }))).message).toMatch(/service did not stop.*SIGKILL/);
  });

  test('fails a job whose driver has already reported its result', async () => {
    const { client, addWorker } = await testCluster();
    await addWorker();
    const { id } = await client.submit(JOB, { args: ['leaveOpen'] });
    expect(await failureOf(client.result(id))).toMatchObject(FULL);
  });
});
