import type { WorkerOptions } from '@shoal/cluster';
import { startWorker } from '@shoal/cluster';

/** Is a worker until `stop` aborts, and then gives its tasks notice and their grace time. */
export async function serveAsWorker(options: WorkerOptions, stop: AbortSignal): Promise<void> {
  const logger = { info(): void {}, warn: (text: string) => console.error(`shoal: ${options.host}: ${text}`) };
  const stopped = new Promise<undefined>((resolve) => {
    if (stop.aborted) resolve(undefined);
    stop.addEventListener('abort', () => resolve(undefined));
  });
  const worker = await Promise.race([startWorker({ ...options, logger }), stopped]);
  if (!worker) return;
  await Promise.race([worker.ended, stopped]);
  await worker.stop({ graceMs: 'job' });
}
