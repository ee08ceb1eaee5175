import { fileURLToPath } from 'node:url';
import { entryUrl, invalid } from '@shoal/base';
import type { EngineOptions } from '../engine.ts';

export interface SlurmOptions extends EngineOptions {
  readonly partition?: string;
  readonly time?: string;
  readonly constraint?: string;
  /** Each is one word for srun, such as `--account=physics`. */
  readonly srunFlags?: readonly string[];
  /** Where workers dial this host. Default: where srun's own requests come from. */
  readonly address?: string;
}

const EXCLUSIVE = '--exclusive';
/** Flags of srun that salloc does not have. */
const STEP_FLAG = /^--(container-|cpu-bind|(task-)?(pro|epi)log|export|label|mpi|propagate|unbuffered)/;

export function inAllocation(): boolean {
  return Boolean(process.env.SLURM_JOB_ID);
}

export function nodeCount({ nodes }: SlurmOptions): number {
  return nodes ?? Number((inAllocation() && process.env.SLURM_JOB_NUM_NODES) || 1);
}

/** One task a node, each of them a worker. */
export function srunCommand(name: string, options: SlurmOptions): string[] {
  const { partition, time, constraint, cpus, memoryMb: mem, srunFlags = [] } = options;
  if (cpus !== undefined && !Number.isInteger(cpus)) throw invalid('--cpus', 'a whole number on Slurm', cpus);
  for (const flag of srunFlags) {
    // srun would take a bare word for the program to run.
    if (!/^--?\w/.test(flag)) throw invalid('--srun-flag', 'a flag with its value, such as --account=physics', flag);
  }
  const nodes = nodeCount(options);
  const request = toFlags({ partition, time, constraint, 'cpus-per-task': cpus, mem });
  // What Shoal relies on comes last, where it wins. The other workers go on when one, or its node, is lost.
  const layout = [...toFlags({ 'job-name': name, nodes, ntasks: nodes, 'ntasks-per-node': 1 }), '--no-kill'];
  const step = (flags: readonly string[]): string[] => [
    'srun',
    // A worker's evaluators share its binding, which a site's default or an outer step's would narrow to one core.
    '--cpu-bind=none',
    ...flags,
    ...layout,
    ...['--input=all', '--kill-on-bad-exit=0', '--wait=0'],
    ...[process.execPath, fileURLToPath(entryUrl('engine-process')), 'slurm-worker'],
  ];
  // The command may itself be a step, which holds the cpus. The allocation has settled who shares its nodes.
  if (inAllocation()) return step([...request, ...srunFlags.filter((flag) => flag !== EXCLUSIVE), '--overlap']);
  if (cpus !== undefined || !srunFlags.includes(EXCLUSIVE)) return step([...request, ...srunFlags]);
  // srun would reserve whole nodes and give each task one cpu of them. A step under salloc gets them all.
  return [
    'salloc',
    ...request,
    ...srunFlags.filter((flag) => !STEP_FLAG.test(flag)),
    ...layout,
    // When the job is cancelled, any other signal would have srun kill the workers within their grace time.
    ...['--quiet', '--kill-command=CONT'],
    ...step(srunFlags.filter((flag) => STEP_FLAG.test(flag))),
  ];
}

/** For showing only: nothing here goes through a shell. */
export function quoteWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

function toFlags(values: Record<string, string | number | undefined>): string[] {
  return Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}=${value}`]));
}
