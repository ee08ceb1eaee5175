/** What an engine starts. The last word of the command line is its role. */
import { hostname } from 'node:os';
import { messageOf } from '@shoal/base';

const ROLES: Record<string, (stop: AbortController) => Promise<void>> = {
  'slurm-worker': async (stop) => (await import('../slurm/slurm-worker.ts')).runSlurmWorker(stop),
  'pod-worker': async ({ signal }) => (await import('../kubernetes/worker-pod.ts')).runWorkerPod(signal),
  'pod-head': async ({ signal }) => (await import('../kubernetes/head-pod.ts')).runHeadPod(signal),
};

const stop = new AbortController();
process.removeAllListeners('SIGTERM').on('SIGTERM', () => stop.abort());
try {
  await ROLES[process.argv.at(-1) as string](stop);
} catch (error) {
  if (!stop.signal.aborted) {
    console.error(`shoal: ${hostname()}: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
process.exit();
