import { abortError, checkCallOptions, deferred, interruptible, invalid } from '@shoal/base';
import { DriverCore } from './core.ts';
import type { Job, RunOptions, StartedDriver } from './job.ts';
import { JobDriver } from './job-driver.ts';
import { type EmbeddedOptions, settle } from './options.ts';
import type { Continuity } from './restart/continuity.ts';
import type { StatusListener } from './status/job-status.ts';
import type { TraceTarget } from './status/trace-file.ts';

export { loadJob, requireJobFile } from './job-file.ts';
export { formatResult } from './result-json.ts';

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
  continuity?(core: DriverCore): Continuity;
}

export async function runToEnd<R>(
  job: Job<R>,
  { signal, ...options }: RunOptions,
  { onFailure, onResult, continuity, onStatus, trace }: RunHooks<R> = {},
): Promise<R> {
  if (typeof job?.main !== 'function') throw invalid('the job', 'one that defineJob returned', job);
  checkCallOptions({ signal });
  const failure = deferred<never>();
  const core = new DriverCore(settle(job.options ?? {}, options), failure.reject);
  const run = async (): Promise<R> => {
    core.continuity?.begin();
    const result = await job.main(new JobDriver(core));
    core.mainReturned = true;
    core.continuity?.spawns.dropOrphans();
    await core.quiet(false);
    return result;
  };
  try {
    core.continuity = continuity?.(core);
    if (trace)
      core.status.trace = new (await import('./status/trace-writer.ts')).TraceWriter(trace, core.settings.logger);
    if (onStatus) core.status.watch(onStatus);
    await core.pool.open();
    if (signal?.aborted) throw abortError(signal);
    const result = await interruptible(Promise.race([failure.promise, run()]), { signal }, () => '');
    await onResult?.(result);
    await core.close('the job has ended');
    // Something may have failed between the result and the close.
    return await Promise.race([failure.promise, result]);
  } catch (error) {
    onFailure?.(error);
    // A service that does not stop has been logged, and must not hide the first failure.
    await core.close(signal?.aborted ? 'the job was interrupted' : 'the job has failed').catch(() => {});
    throw error;
  }
}

export async function start(options: EmbeddedOptions): Promise<StartedDriver> {
  const core = new DriverCore(settle(options));
  const close = (): Promise<void> => core.close('the driver was closed');
  try {
    await core.pool.open();
  } catch (error) {
    await close();
    throw error;
  }
  return Object.assign(new JobDriver(core), { close, [Symbol.asyncDispose]: close });
}
