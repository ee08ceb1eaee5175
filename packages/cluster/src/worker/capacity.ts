import { availableParallelism, totalmem } from 'node:os';
import { cgroupLimits } from '@shoal/base';
import type { Resources } from '../scheduling/resources.ts';

/** What this process may really use: the machine, less what its affinity and its cgroups forbid. */
export function measureCapacity(): Resources {
  const { cpus, memoryMb } = cgroupLimits('/');
  return {
    cpus: Math.min(availableParallelism(), cpus),
    memoryMb: Math.floor(Math.min(totalmem() / 2 ** 20, memoryMb)),
  };
}
