/** The command lines that start things. Each is run from the project's root. */
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const ISOLATIONS = ['process', 'thread'] as const;
export type Isolation = (typeof ISOLATIONS)[number];

/** The built package, through its own command. `flags` are for `shoal run`, and `args` for the job. */
export function shoalRun(job: string, isolation: Isolation, args: string[] = [], flags: string[] = []): string[] {
  return [process.execPath, 'bin/shoal.js', 'run', job, '--isolation', isolation, ...flags, '--', ...args];
}

export function typescript(file: string, ...args: string[]): string[] {
  return [process.execPath, '--conditions=shoal-source', '--import', 'tsx', file, ...args];
}

/** With `-m mpi4py`, an exception in one rank ends them all. */
export function pythonRanks(peer: string, ...args: string[]): string[] {
  return ['python3', '-m', 'mpi4py', `bench/peers/${peer}`, ...args];
}

/** An infinite rate is no limit. */
export function onTestHosts(count: number, megabits: number, command: string[]): string[] {
  return ['scripts/testbeds/hosts', String(count), Number.isFinite(megabits) ? `${megabits}mbit` : 'none', ...command];
}

export function onTestSites(hosts: number, delayMs: number, command: string[]): string[] {
  return ['scripts/testbeds/sites', String(hosts / 2), String(delayMs), ...command];
}

export function hostNames(count: number): string {
  return Array.from({ length: count }, (_, index) => `n${index + 1}`).join(',');
}

export function mca(settings: Record<string, string | number>): string[] {
  return Object.entries(settings).flatMap(([name, value]) => ['--mca', name, String(value)]);
}

/** Naming the transport spares Open MPI its search for others. Ranks spin, unless they outnumber the cores. */
export function mpirun(
  members: number,
  transport: 'sm' | 'tcp',
  acrossHosts = false,
  hosts = hostNames(members),
): string[] {
  const isCrowded = members > availableParallelism();
  const launch = ['--prtemca', 'plm_ssh_agent', `${ROOT}bench/peers/mpi-agent`];
  return [
    ...['mpirun', '--allow-run-as-root', '--oversubscribe', '--use-hwthread-cpus', '-n', String(members)],
    ...(isCrowded || acrossHosts ? ['--bind-to', 'none'] : []),
    ...(acrossHosts ? ['--host', hosts, ...launch, '--prtemca', 'plm_ssh_no_tree_spawn', '1'] : []),
    ...mca({ pml: 'ob1', btl: `self,${transport}`, mpi_yield_when_idle: Number(isCrowded) }),
    ...(transport === 'tcp' && !acrossHosts ? mca({ btl_tcp_if_include: 'lo' }) : []),
  ];
}
