import { expect, test } from 'vitest';
import { expectGrace, expectNothingLeft, expectSameCentres, output, runOn } from './scenarios.ts';
import { SLURM } from './slurm.ts';

test.each(['process', 'thread'])('scancel gives a task in a %s its grace time', async (isolation) => {
  const run = runOn(SLURM, ['wait'], ['--isolation', isolation]);
  await run.says(/\] waiting/);
  await output('scancel', `--name=${await SLURM.leftovers()}`);
  expect(await expectGrace(run)).toContain('CANCELLED');
  await expectNothingLeft(SLURM);
});

// Last, because the node does not come back.
test('k-means gives the same answer when a node loses power', async () => {
  const { lost, hosts } = await expectSameCentres(SLURM, [], async (node) => {
    await output('ip', 'link', 'set', node.replace('n', 'v'), 'down');
    for (const pid of (await output('ip', 'netns', 'pids', node)).split('\n')) process.kill(Number(pid), 'SIGKILL');
    // Left alone, Slurm would notice only after the job's end.
    await output('scontrol', 'update', `NodeName=${node}`, 'State=DOWN', 'Reason=power');
  });
  expect(hosts).not.toContain(lost);
  await expectNothingLeft(SLURM);
});
