import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { messageOf } from '@shoal/base';
import type { WorkerOptions } from '@shoal/cluster';
import { ADMIN } from '@shoal/cluster/internal';
import { describeAddress, dial, isLoopback } from '@shoal/wire';
import { engineError } from '../engine-error.ts';
import { serveAsWorker } from '../engine-worker.ts';

/** The one line on every worker's stdin. */
export interface SlurmBoot {
  readonly token: string;
  readonly port: number;
  /** For evaluators to listen on. */
  readonly ports?: string;
  /** The user's choice. */
  readonly address?: string;
  /** All the addresses of the master's host. */
  readonly hosts: readonly string[];
}

const DIAL_MS = 5000;

export async function runSlurmWorker(stop: AbortController): Promise<void> {
  const input = createInterface({ input: process.stdin }).on('close', () => stop.abort());
  const [line] = await once(input, 'line', { signal: stop.signal });
  const boot: SlurmBoot = JSON.parse(line);
  const master = await findMaster(boot, stop.signal);
  const cwd = process.cwd();
  await serveAsWorker(
    { ...describeNode(process.env), master, token: boot.token, ports: boot.ports, workingFolder: () => cwd },
    stop.signal,
  );
}

/** What Slurm has given this task. It need not enforce that, so measuring would not tell. */
export function describeNode(env: NodeJS.ProcessEnv): Pick<WorkerOptions, 'host' | 'location' | 'cpus' | 'memoryMb'> {
  const cpus = Number(env.SLURM_CPUS_ON_NODE);
  // Switches from the top down and then the node, whose own name may hold dots.
  const levels = (env.SLURM_TOPOLOGY_ADDR_PATTERN ?? 'node').split('.').length - 1;
  return {
    host: env.SLURMD_NODENAME,
    location: `/${(env.SLURM_TOPOLOGY_ADDR ?? '').split('.').slice(0, levels).join('/')}`,
    cpus: cpus || undefined,
    memoryMb: Number(env.SLURM_MEM_PER_NODE) || cpus * Number(env.SLURM_MEM_PER_CPU) || undefined,
  };
}

/** In order, since the address that works decides which network the evaluators use. Loopback would isolate them. */
async function findMaster({ token, port, address, hosts }: SlurmBoot, signal: AbortSignal): Promise<string> {
  const known = [process.env.SLURM_LAUNCH_NODE_IPADDR ?? '', ...hosts].filter((host) => host && !isLoopback(host));
  const failures: string[] = [];
  for (const host of address ? [address] : new Set(known.length > 0 ? known : ['127.0.0.1'])) {
    const master = { host, port, secure: true };
    try {
      (await dial(master, token, { identity: ADMIN, connectTimeoutMs: DIAL_MS, signal })).destroy();
      return describeAddress(master);
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  throw engineError(`${failures.join('; ')}. Give --address, or run the command inside an allocation`);
}
