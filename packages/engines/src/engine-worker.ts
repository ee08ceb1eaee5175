import { once } from 'node:events';
import { startWorker, type WorkerOptions } from '@shoal/cluster';

/** Runs a worker until `stop` aborts, and then gives its tasks notice and their grace time. */
export async function serveAsWorker(options: WorkerOptions, stop: AbortSignal): Promise<void> {
  const logger = { info(): void {}, warn: (text: string) => console.error(`shoal: ${options.host}: ${text}`) };
  const stopped = stop.aborted ? undefined : once(stop, 'abort').then(() => undefined);
  const worker = await Promise.race([startWorker({ ...options, logger }), stopped]);
  if (!worker) return;
  await Promise.race([worker.ended, stopped]);
  await worker.stop({ graceMs: 'job' });
}
