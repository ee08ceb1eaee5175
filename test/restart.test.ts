/** @module-tag long */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runJob } from 'shoal';
import { expect, test } from 'vitest';
import helloRestart from '../examples/hello-restart.ts';
import { shoal, start, startShoal } from './support/command.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { LOCAL_LAUNCHER } from './support/launcher.ts';
import { expectGone } from './support/processes.ts';

function scenario(name: string, { flags = [], env = {}, temporary = testFolder() } = {}) {
  const folder = testFolder();
  const words = ['run', 'test/jobs/restart.ts', ...flags, '--', name, folder];
  const running = startShoal(words, { env: { ...env, TMPDIR: temporary } });
  const result = async () => {
    const { code, stdout, stderr } = await running.outcome;
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  return { ...running, folder, temporary, result };
}

test.each([
  ['in processes', []],
  ['in threads on a host', ['--isolation', 'thread', '--hosts', 'a', '--launcher', LOCAL_LAUNCHER]],
])('the example recovers its task, starts another and greets both, %s', async (_, flags) => {
  const { code, stdout, stderr } = await shoal('run', 'examples/hello-restart.ts', ...flags);
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout)).toEqual({
    attempt: 1,
    timedOut: false,
    results: ['first got "Hello from driver!"', 'second got "Hello from driver!"'],
  });
  expect(stderr).toContain('Restart 1, expecting evaluator-1\n');
  expect(stderr).toMatch(/\[first\] The driver is away\n.*\[first\] The driver is back\n/s);
});

test('collectives go on while the driver is away, and its successor hears everything once, in order', async () => {
  const { child, says, folder, result } = scenario('away');
  const [, driver] = await says(/driver (\d+)/);
  // No successor can start until the supervisor runs again.
  child.kill('SIGSTOP');
  process.kill(Number(driver), 'SIGKILL');
  await expect.poll(() => ['a', 'b'].every((id) => existsSync(join(folder, id))), { timeout: 30_000 }).toBe(true);
  child.kill('SIGCONT');
  const rounds = Array.from({ length: 50 }, (_, index) => index + 1);
  expect(await result()).toEqual({
    events: { a: ['running', ...rounds, 'early'], b: ['running', ...rounds, 'late'] },
    refusals: ['INVALID_ARGUMENT', 'DUPLICATE_TASK', 'GROUP_FULL'],
    ready: 2,
  });
});

test('a dead evaluator is reported, a late one is closed, and one that computes is kept', async () => {
  const { child, says, result } = scenario('losses', { env: { RECOVERY_MS: '3000' } });
  const [driver, dead, late] = (await says(/driver (\d+) (\d+) (\d+)/)).slice(1).map(Number);
  child.kill('SIGSTOP');
  process.kill(driver, 'SIGKILL');
  process.kill(dead, 'SIGKILL');
  process.kill(late, 'SIGSTOP');
  child.kill('SIGCONT');
  expect(await result()).toEqual({
    expected: ['evaluator-1', 'evaluator-2', 'evaluator-3'],
    timedOut: true,
    evaluators: [expect.objectContaining({ id: 'evaluator-3' })],
    failures: [
      expect.stringMatching(/^evaluator-1 .* was killed by SIGKILL$/),
      expect.stringMatching(/^evaluator-2 .* did not report to the restarted driver within 3000 ms$/),
    ],
    outcomes: ['EVALUATOR_FAILED', 'EVALUATOR_FAILED', 'computed'],
  });
  await expectGone([late]);
});

test('messages for an absent driver are kept up to 256 MiB, and refused from there', async () => {
  const codes = [...Array(4).fill('kept'), 'LIMIT_EXCEEDED'];
  expect(await scenario('hoarding').result()).toEqual({ codes, messages: 4 });
});

test('a failure that was missed, and that the successor does not handle, fails the job', async () => {
  const { code, stderr } = await scenario('unhandled').outcome;
  expect(code).toBe(1);
  expect(stderr).toMatch(/TASK_FAILED.*nobody was looking\n.*restart\.ts/);
});

test('the same spawn takes over the tasks and results of the one that the driver died in', async () => {
  const { doubled, pids, earlier, last } = await scenario('spawning').result();
  expect({ doubled, pids, last }).toEqual({ doubled: [42], pids: earlier, last: '1 ending' });
});

test('a driver may compute but not freeze, and a spawn that its successor does not repeat is closed', async () => {
  const { result, outcome } = scenario('freezing', { env: { LIVENESS_MS: '1000' } });
  expect(await result()).toEqual([1, [], 'computed']);
  expect((await outcome).stderr).toContain('the driver showed no sign of life for 1000 ms; restart 1 of 2');
});

test('when restarts run out, everything ends', async () => {
  const { outcome } = scenario('doomed');
  const { code, stdout, stderr } = await outcome;
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr.match(/^attempt \d/gm)).toEqual(['attempt 0', 'attempt 1', 'attempt 2']);
  expect(stderr).toContain('[DRIVER_FAILED]: the driver exited with code 0, and has no restart left of the 2 allowed');
  await expectGone([Number(stderr.match(/evaluator (\d+)/)?.[1])]);
});

test('Ctrl-C ends everything, without a restart', async () => {
  const { child, says, outcome } = scenario('endless', { flags: ['--quiet'] });
  const [line, ...pids] = await says(/pids (\d+) (\d+)/);
  child.kill('SIGINT');
  expect(await outcome).toEqual({ code: 130, stdout: '', stderr: `${line}\nInterrupted\n` });
  await expectGone(pids.map(Number));
});

test('SIGKILL of the supervisor ends everything, stopped or not', async () => {
  const { child, says } = scenario('endless');
  const [, ...pids] = await says(/pids (\d+) (\d+)/);
  process.kill(Number(pids[1]), 'SIGSTOP');
  child.kill('SIGKILL');
  await expectGone(pids.map(Number));
});

test('a job that fails is not restarted', async () => {
  const { code, stderr } = await scenario('throwing').outcome;
  expect(code).toBe(1);
  expect(stderr).toMatch(/^Error: a plain failure\n/);
});

test('a key that a store could not take is refused, and the store goes on', async () => {
  const { store } = await testDriver({ isolation: 'inline' });
  for (const key of ['k'.repeat(2001), '\ud800'])
    expect((await failureOf(store.set(key, 1))).code).toBe('INVALID_ARGUMENT');
  await store.set('k'.repeat(2000), 1);
  expect(await store.get('k'.repeat(2000))).toBe(1);
});

test('restarts are refused where the driver has no process of its own', async () => {
  const { code, stderr } = await scenario('endless', { flags: ['--isolation', 'inline'] }).outcome;
  expect(code).toBe(1);
  expect(stderr).toMatch(/isolation.*when the driver can be restarted/);
  expect(await failureOf(runJob(helloRestart, { restarts: 1 }))).toMatchObject({ code: 'INVALID_ARGUMENT' });
});

test.runIf(process.platform === 'linux')('a slice of chaos leaves no wrong value, hang or process', async () => {
  const words = ['--import', 'tsx', 'scripts/chaos/main.ts', '8', '--seed', '1'];
  const { code, stdout, stderr } = await start(process.execPath, words).outcome;
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/^8 faults with seed 1/);
});
