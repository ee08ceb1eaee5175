import { testWatching } from './scenarios.ts';
import { SLURM } from './slurm.ts';

testWatching(SLURM);
