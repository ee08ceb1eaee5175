import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClient } from '@shoal/cluster';
import type { StatusListener } from '@shoal/driver/status';

const POLL_MS = 500;

/** Passes on the status of a job on a cluster, until the function that it returns is called. */
export function followProgress(client: ClusterClient, job: string, listener: StatusListener): () => void {
  let stopped = false;
  const poll = async (): Promise<void> => {
    for (; !stopped; await sleep(POLL_MS)) {
      // Whoever waits for the job hears of any trouble with the master.
      const status = await client.progress(job).catch(() => undefined);
      if (status && !stopped) listener(status);
    }
  };
  void poll();
  return () => {
    stopped = true;
  };
}
