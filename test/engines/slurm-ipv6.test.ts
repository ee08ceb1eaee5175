import { test } from 'vitest';
import { expectSpread } from './scenarios.ts';
import { SLURM } from './slurm.ts';

test('an allReduce crosses a network that has only IPv6', () => expectSpread(SLURM));
