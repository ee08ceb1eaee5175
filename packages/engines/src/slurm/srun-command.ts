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
  return [
    'srun',
    ...toFlags({ partition, time, constraint, 'cpus-per-task': cpus, mem }),
    ...srunFlags,
    // What Shoal relies on comes last, where it wins.
    ...toFlags({ 'job-name': name, nodes, ntasks: nodes, 'ntasks-per-node': 1, input: 'all' }),
    // The other workers go on when one, or its node, is lost.
    ...['--no-kill', '--kill-on-bad-exit=0', '--wait=0'],
    // The command may itself be a step, which holds the cpus.
    ...(inAllocation() ? ['--overlap'] : []),
    process.execPath,
    fileURLToPath(entryUrl('engine-process')),
    'slurm-worker',
  ];
}

/** For showing only: nothing here goes through a shell. */
export function quoteWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

function toFlags(values: Record<string, string | number | undefined>): string[] {
  return Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}=${value}`]));
}
