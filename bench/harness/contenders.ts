/** Everything that can run a plan of collective calls. */
import type { Plan } from '../workload/timing.ts';
import { hostNames, type Isolation, mca, mpirun, pythonRanks, shoalRun, typescript } from './commands.ts';
import type { Requirement } from './requirements.ts';

export interface Contender {
  title: string;
  needs?: Requirement;
  command(plan: Plan): string[];
}

function shoal(isolation: Isolation, calls: 'in-place' | 'copying'): Contender {
  return {
    title: calls === 'copying' ? `Shoal ${isolation}, copying` : `Shoal ${isolation}`,
    command(plan) {
      const hosts = plan.hosts?.map((host, rank) => (plan.locations ? `${host}=${plan.locations[rank]}` : host));
      const flags = plan.acrossHosts
        ? ['--hosts', hosts?.join(',') ?? hostNames(plan.members), '--launcher', 'on']
        : [];
      return shoalRun('bench/jobs/collectives.ts', isolation, [JSON.stringify(plan), calls], flags);
    },
  };
}

function openMpi(title: string, transport: 'sm' | 'tcp', picks = false): Contender {
  return {
    title,
    needs: 'mpi',
    command: (plan) => [
      ...mpirun(plan.members, plan.acrossHosts ? 'tcp' : transport, plan.acrossHosts, plan.hosts?.join(',')),
      ...(picks ? mca({ coll_tuned_use_dynamic_rules: 1, coll_tuned_priority: 100 }) : []),
      ...pythonRanks('open_mpi.py', JSON.stringify(plan), picks ? 'best' : 'default'),
    ],
  };
}

function plaintext({ command }: Contender): Contender {
  return {
    title: 'Shoal plaintext',
    command(plan) {
      const words = command(plan);
      return words.toSpliced(words.indexOf('--'), 0, '--plaintext');
    },
  };
}

/** It takes the plans of `one-host` and `solvers`, for 2 members. */
export function bareRing(plan: object): string[] {
  return typescript('bench/peers/bare-ring.ts', JSON.stringify(plan));
}

export const CONTENDERS = {
  process: shoal('process', 'in-place'),
  thread: shoal('thread', 'in-place'),
  'process-copy': shoal('process', 'copying'),
  'process-plain': plaintext(shoal('process', 'in-place')),
  gloo: { title: 'Gloo', needs: 'gloo', command: (plan) => ['python3', 'bench/peers/gloo.py', JSON.stringify(plan)] },
  'mpi-tcp': openMpi('MPI TCP', 'tcp'),
  'mpi-sm': openMpi('MPI memory', 'sm'),
  'mpi-best': openMpi('MPI picked', 'tcp', true),
  'ws-star': {
    title: 'ws star',
    command: (plan) => [
      ...(plan.acrossHosts ? ['on', 'n1'] : []),
      ...typescript('bench/peers/ws-star.ts', JSON.stringify(plan)),
    ],
  },
  'wss-stream': {
    title: 'wss stream',
    command: (plan) => ['on', 'n1', ...typescript('bench/peers/wss-stream.ts', JSON.stringify(plan))],
  },
  'bare-tcp': {
    title: 'Bare TCP',
    command: (plan) => ['on', 'n1', ...typescript('bench/peers/bare-tcp.ts', JSON.stringify(plan))],
  },
  'bare-ring': { title: 'Bare Node', command: bareRing },
} satisfies Record<string, Contender>;

export type ContenderName = keyof typeof CONTENDERS;
