import { abortError, checkCallOptions, deferred, interruptible, invalid, messageOf } from '@shoal/base';
import type { StatusListener } from '@shoal/status';
import type { TraceTarget } from '@shoal/status/trace';
import { createJobDriver } from './job-driver.ts';
import { type CommandOptions, type EmbeddedOptions, type Job, type RunOptions, resolveSettings } from './options.ts';
import { createParts, type DriverParts } from './parts.ts';
import type { DriverPersistence } from './restart/driver-persistence.ts';
import type { StartedDriver } from './types.ts';

export interface Watchers {
  onStatus?: StatusListener;
  trace?: TraceTarget;
}

export interface RunHooks<R> extends Watchers {
  /**
   * These two hear how the job has ended at once, before the tasks and evaluators have been closed. A failure follows
   * the result if a service then does not stop.
   */
  onFailure?(error: unknown): unknown;
  onResult?(result: R): Promise<void>;
  persist?(parts: DriverParts): DriverPersistence;
}

export async function runToEnd<R>(
  job: Job<R>,
  { signal, ...options }: RunOptions & CommandOptions,
  { onFailure, onResult, persist, onStatus, trace }: RunHooks<R> = {},
): Promise<R> {
  if (typeof job?.main !== 'function') throw invalid('the job', 'one that defineJob returned', job);
  checkCallOptions({ signal });
  const failure = deferred<never>();
  const parts = createParts(resolveSettings(job.options ?? {}, options), failure.reject);
  const { settings, lifecycle, pool, status, close } = parts;
  const run = async (persistence: DriverPersistence | undefined): Promise<R> => {
    persistence?.begin();
    const result = await job.main(createJobDriver(parts, persistence));
    persistence?.spawns.releaseOrphans();
    await lifecycle.drain();
    return result;
  };
  try {
    const persistence = persist?.(parts);
    if (trace) status.trace = new (await import('@shoal/status/trace-writer')).TraceWriter(trace, settings.logger);
    if (onStatus) status.watch(onStatus);
    await pool.open(status.watch);
    if (signal?.aborted) throw abortError(signal);
    const result = await interruptible(Promise.race([failure.promise, run(persistence)]), { signal }, () => '');
    await onResult?.(result);
    await close('the job has ended');
    // Something may have failed between the result and the close.
    return await Promise.race([failure.promise, result]);
  } catch (error) {
    onFailure?.(error);
    // A service that does not stop has been logged, and must not hide the first failure.
    await close(signal?.aborted ? 'the job was interrupted' : 'the job has failed').catch(() => {});
    throw error;
  }
}

export async function start(options: EmbeddedOptions): Promise<StartedDriver> {
  const settings = resolveSettings(options);
  // There is no job to fail, so an error that nothing handles is logged.
  const parts = createParts(settings, (error) => settings.logger.warn((error as Error)?.stack ?? messageOf(error)));
  const close = (): Promise<void> => parts.close('the driver was closed');
  try {
    await parts.pool.open(parts.status.watch);
  } catch (error) {
    await close();
    throw error;
  }
  return Object.assign(createJobDriver(parts), { close, [Symbol.asyncDispose]: close });
}
