import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SHOAL, start } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';
import { eventually, expectNothingLeft, JOB, output } from './scenarios.ts';
import { SLURM } from './slurm.ts';

const COMMAND = [process.execPath, SHOAL, 'run', JOB, '--on', 'slurm', '--'];
const SPREAD = ['spread', '4', '/core/rack1'];

async function sbatch(script, args) {
  const folder = testFolder({ 'job.sh': `#!/bin/sh\n#SBATCH --nodes=4 --ntasks-per-node=2\n${script}\n` });
  const [out, err] = ['out', 'err'].map((name) => join(folder, name));
  const id = await output('sbatch', '--parsable', '-o', out, '-e', err, join(folder, 'job.sh'), ...COMMAND, ...args);
  const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  const says = (text) => eventually(async () => read(err), expect.stringContaining(text));
  return { id, says, stdout: () => read(out), stderr: () => read(err) };
}

test('inside salloc it uses all the nodes, and leaves the allocation for the next command', async () => {
  const twice = ['sh', '-c', '"$@" && "$@"', 'sh', ...COMMAND, ...SPREAD];
  const { code, stdout, stderr } = await start('salloc', ['--nodes=4', ...twice]).outcome;
  expect(code, stderr).toBe(0);
  const results = stdout.trim().split('\n');
  expect(results.map((line) => JSON.parse(line).places)).toEqual([SLURM.places, SLURM.places]);
  await expectNothingLeft(SLURM);
});

test('in an sbatch script, the head shares its node with a worker', async () => {
  const job = await sbatch('"$@"; echo "exit code $?" >&2', SPREAD);
  await job.says('exit code');
  expect(job.stderr()).toContain('exit code 0');
  expect(JSON.parse(job.stdout()).places).toEqual(SLURM.places);
  await expectNothingLeft(SLURM);
});

test('SIGKILL in an sbatch script ends the step and not the allocation', async () => {
  const job = await sbatch('"$@" & echo $!; sleep 100', ['wait']);
  await job.says('] waiting');
  const steps = () => output('squeue', '--steps', '--noheader', '--format=%j');
  expect(await steps()).toContain('shoal-on-engines');
  process.kill(Number(job.stdout()), 'SIGKILL');
  await eventually(steps, 'batch');
  await output('scancel', job.id);
  await expectNothingLeft(SLURM);
});

test('cancelling an sbatch script gives tasks their grace time', async () => {
  const job = await sbatch('"$@"', ['wait']);
  await job.says('] waiting');
  await output('scancel', job.id);
  await expectNothingLeft(SLURM);
  expect(job.stderr()).toContain('wound down');
  expect(job.stdout()).toBe('');
});
