import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { KUBERNETES, kubectl } from './kubernetes.ts';
import { expectNothingLeft, output, runOn } from './scenarios.ts';

/** kubectl gives a silent connection up after 45 s. */
const STALL_MS = 50_000;

test('a run carries on through a stall of the API server', { timeout: 180_000 }, async () => {
  const run = runOn(KUBERNETES, ['wait'], ['--nodes=1']);
  await run.says(/\] waiting/);
  // The testbed has a process table of its own.
  const server = Number(await output('pgrep', '--exact', 'kube-apiserver'));
  process.kill(server, 'SIGSTOP');
  await sleep(STALL_MS);
  process.kill(server, 'SIGCONT');
  await run.says(/the watch of pods is interrupted/);
  // Past the time at which the head would give the command up.
  await sleep(20_000);
  expect(await kubectl('get', 'jobs', '--output=jsonpath={..status.active}')).toBe('1');
  run.child.kill('SIGINT');
  const { code, stderr } = await run.outcome;
  expect(code, stderr).toBe(130);
  await expectNothingLeft(KUBERNETES);
});
