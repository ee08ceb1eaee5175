// What the other Slurm tests take for granted about scripts/testbeds/slurm.
import { expect, test } from 'vitest';
import { start } from '../support/command.ts';

test('four nodes in two racks run tasks', async () => {
  const { stdout } = await start('srun', ['--nodes=4', 'sh', '-c', 'echo $(hostname) $SLURM_TOPOLOGY_ADDR']).outcome;
  const places = stdout.trim().split('\n').sort();
  expect(places).toEqual(['n1 core.rack1.n1', 'n2 core.rack1.n2', 'n3 core.rack2.n3', 'n4 core.rack2.n4']);
});
