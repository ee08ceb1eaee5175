import { PriorityScheduler, type ResourceRequest, startMaster, type WorkerOptions } from '@shoal/cluster';
import { LEAST_CPUS, startWorker } from '@shoal/cluster/internal';
import type { TraceTarget } from '@shoal/status/trace';

/** All that the head's worker offers, so no evaluator fits beside the driver. Only a driver may ask for no cpus. */
export const DRIVER_SHARE = { cpus: 0, memoryMb: 16 };

export interface HeadOptions extends Pick<WorkerOptions, 'ports' | 'workingFolder'> {
  /** The run's, which is the host name of the head's worker. */
  readonly name: string;
  readonly token: string;
  /** The master's, on every interface. 0 picks a free one. */
  readonly port: number;
  readonly state: string;
  readonly trace?: TraceTarget;
  /** How long a request that no worker could meet waits for the engine to replace one. */
  readonly replacementMs: number;
}

export interface Head {
  readonly port: number;
  /** From this host. */
  readonly address: string;
  readonly ended: Promise<unknown>;
  close(): Promise<void>;
}

/** The master of one run, and a worker beside it that runs only the driver. So any other worker may be lost. */
export async function startHead(options: HeadOptions): Promise<Head> {
  const { name, token, port, ports, state, replacementMs, trace, workingFolder } = options;
  const scheduler = (): PriorityScheduler => new HeadScheduler(name);
  const policy = { scheduler, metrics: false, unplaceableMs: replacementMs };
  const master = await startMaster({ listen: `:${port}`, ports, state, token, ...policy });
  const address = `127.0.0.1:${master.port}`;
  const offer = { host: name, cpus: LEAST_CPUS, memoryMb: DRIVER_SHARE.memoryMb };
  const worker = await startWorker({ master: address, token, ports, workingFolder, ...offer }, trace).catch(
    async (error) => {
      await master.close();
      throw error;
    },
  );
  return {
    port: master.port,
    address,
    ended: Promise.race([master.ended, worker.ended]),
    async close(): Promise<void> {
      await worker.stop();
      await master.close();
    },
  };
}

class HeadScheduler extends PriorityScheduler {
  constructor(private readonly head: string) {
    super();
  }

  override enqueue(request: ResourceRequest): void {
    super.enqueue(request.isDriver ? { ...request, hosts: [this.head] } : request);
  }
}
