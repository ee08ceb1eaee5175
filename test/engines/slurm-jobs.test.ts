import { describe, expect, test } from 'vitest';
import { AWKWARD, expectNothingLeft, output, runOn, testEndings, testJobs } from './scenarios.ts';
import { SLURM } from './slurm.ts';

describe('from a login node', () => {
  testJobs(SLURM);
  testEndings(SLURM);
});

test('what is passed through reaches Slurm', async () => {
  const flags = ['--nodes=2', '--partition=main', '--time=7', '--cpus=3', '--constraint=rack2'];
  const run = runOn(SLURM, ['wait'], [...flags, `--srun-flag=--comment=${AWKWARD}`]);
  await run.says(/\] waiting/);
  expect(await output('squeue', '--noheader', '--format=%P %l %C %m %N %k')).toBe(`main 7:00 6 1G n[3-4] ${AWKWARD}`);
  run.child.kill('SIGTERM');
  expect((await run.outcome).code).toBe(143);
  await expectNothingLeft(SLURM);
});

test("a refusal is in Slurm's words", async () => {
  const { code, stderr } = await runOn(SLURM, ['wait'], ['--partition=nowhere']).outcome;
  expect(stderr).toMatch(/\[ENGINE_FAILED\].*Invalid partition name specified/);
  expect(code).toBe(1);
});

test.each(['SIGINT', 'SIGKILL'] as const)('a queued job shows the reason, and %s takes it out', async (signal) => {
  const run = runOn(SLURM, ['wait'], ['--srun-flag=--begin=now+1hour']);
  await run.says(/Slurm job \d+ is queued: BeginTime/);
  run.child.kill(signal);
  expect((await run.outcome).code).toBe(signal === 'SIGINT' ? 130 : null);
  await expectNothingLeft(SLURM);
});

test('a worker that cannot start ends the run, and says why', async () => {
  const { code, stderr } = await runOn(SLURM, ['wait'], ['--address=127.0.0.1']).outcome;
  expect(stderr).toMatch(/cannot reach 127\.0\.0\.1.*Give --address/);
  expect(code).toBe(1);
  await expectNothingLeft(SLURM);
});
