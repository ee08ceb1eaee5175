import { output, type Testbed } from './scenarios.ts';

export const SLURM: Testbed = {
  flags: ['--on', 'slurm', '--nodes', '4', '--memory', '1024'],
  places: ['n1 /core/rack1', 'n2 /core/rack1', 'n3 /core/rack2', 'n4 /core/rack2'],
  leftovers: () => output('squeue', '--noheader', '--format=%j'),
};
