// What differs from site to site: cpu binding, whole nodes and firewalls.
import { availableParallelism } from 'node:os';
import { expect, test } from 'vitest';
import { SHOAL, start } from '../support/command.ts';
import { openOnly, PORTS } from './firewall.ts';
import { expectGrace, expectNothingLeft, expectSpread, JOB, output, runOn } from './scenarios.ts';
import { SLURM } from './slurm.ts';

const EXCLUSIVE = '--srun-flag=--exclusive';

/** Runs the command under `outer`, and asks for all of the node's four cpus. */
async function expectWholeNode(outer, flags = []) {
  const [program, ...args] = [...outer, process.execPath, SHOAL, 'run', JOB, '--on=slurm', ...flags];
  const { code, stdout, stderr } = await start(program, [...args, '--', 'cores', '4']).outcome;
  expect(code, stderr).toBe(0);
  expect(Number(stdout)).toBe(Math.min(4, availableParallelism()));
  await expectNothingLeft(SLURM);
}

test("a site's binding does not put a node's evaluators on one core", () =>
  expectWholeNode(['salloc', '--nodes=1', '--ntasks=4', 'env', 'SLURM_CPU_BIND=cores']));

test('nor does the binding of a step that runs the command', () =>
  expectWholeNode(['salloc', '--nodes=1', '--ntasks=4', 'srun', '--ntasks=1', '--cpu-bind=cores']));

test('an inherited binding that cannot be met does not stop the workers', async () => {
  await expectSpread(SLURM, [], { SLURM_CPU_BIND: 'mask_cpu:0x100' });
});

test.each([
  ['on the command', [], [EXCLUSIVE, '--srun-flag=--export=ALL']],
  ['on the allocation', ['salloc', '--exclusive'], []],
  ['on both', ['salloc', '--exclusive'], [EXCLUSIVE]],
])('with --exclusive %s, a worker has the whole node', (_, outer, flags) => expectWholeNode(outer, flags));

test('with --exclusive, scancel still gives tasks their grace time, and SIGKILL leaves nothing', async () => {
  const cancelled = runOn(SLURM, ['wait'], [EXCLUSIVE]);
  await cancelled.says(/\] waiting/);
  await output('scancel', `--name=${await SLURM.leftovers()}`);
  expect(await expectGrace(cancelled)).toContain('CANCELLED');
  await expectNothingLeft(SLURM);

  const killed = runOn(SLURM, ['wait'], [EXCLUSIVE]);
  await killed.says(/\] waiting/);
  killed.child.kill('SIGKILL');
  await expectNothingLeft(SLURM);
});

test('the head and the evaluators keep to a range of ports', async () => {
  // Slurm's own.
  openOnly(6817, 6818, '60001-60100');
  await expectSpread(SLURM, ['--ports', PORTS]);
  await expectNothingLeft(SLURM);
});
