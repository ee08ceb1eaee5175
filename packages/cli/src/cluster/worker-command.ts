import { startWorker, type WorkerOptions } from '@shoal/cluster';
import { onInterrupt } from '../interrupts.ts';
import { type ClientFlags, TIMED_LOGGER, tokenOf } from './connection.ts';

interface WorkerFlags extends ClientFlags, Pick<WorkerOptions, 'cpus' | 'location' | 'host' | 'ports'> {
  readonly memory?: number;
  readonly dir?: string;
  readonly masterTimeout?: number;
  readonly grace?: number;
}

export async function runWorker(flags: WorkerFlags): Promise<void> {
  const { master, cpus, location, host, ports, grace: graceMs = 'job' } = flags;
  const worker = await startWorker({
    ...{ master, cpus, location, host, ports },
    token: tokenOf(flags),
    memoryMb: flags.memory,
    directory: flags.dir,
    masterTimeoutMs: flags.masterTimeout,
    logger: TIMED_LOGGER,
  });
  onInterrupt(() => void worker.stop({ graceMs }));
  await worker.ended;
}
