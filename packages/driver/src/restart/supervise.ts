import { abortError, ShoalError } from '@shoal/base';
import { MemoryStore } from '@shoal/base/store';
import { sharedNodeFlags } from '@shoal/host';
import { closingTimeMs, interruptTimeMs, loadedSnapshot } from '@shoal/task';
import { awaitGreeting, createToken, listen, reviveError } from '@shoal/wire';
import {
  type CommandOptions,
  type Job,
  type JobOptions,
  logOutput,
  type RunOptions,
  resolveSettings,
  type Settings,
} from '../options.ts';
import type { Watchers } from '../run.ts';
import { DriverSupervisor, type DriverSupervisorOptions } from './driver-supervisor.ts';
import { startDriverProcess } from './start-driver-process.ts';
import type { DriverBoot, SupervisorGreeting } from './supervisor-protocol.ts';

/**
 * Runs a job's driver in a process of its own, again each time that it dies, and resolves with its result as JSON.
 * `onFailure` hears of a failure at once, before the tasks have been closed.
 */
export async function supervise(
  moduleUrl: string,
  job: Job<unknown>,
  { signal, ...given }: RunOptions & CommandOptions & Pick<JobOptions, 'restarts'>,
  onFailure: (error: unknown) => void,
  {
    onStatus,
    onWarning,
    trace,
    quiet,
  }: Watchers & Pick<DriverBoot, 'quiet'> & Pick<DriverSupervisorOptions, 'onWarning'> = {},
): Promise<string> {
  const settings = resolveSettings(job.options ?? {}, given);
  const { runtime: _runtime, logger: _logger, ...options } = given;
  const { runtime, logger, livenessTimeoutMs } = settings;
  const output = (label: string, line: string): void => logOutput(logger, label, line);
  const supervisor = new DriverSupervisor({
    store: new MemoryStore(),
    prefix: '',
    runtime,
    output,
    onWarning,
    livenessTimeoutMs,
  });
  if (onStatus) supervisor.status.watch(onStatus);
  void supervisor.outcome.then((outcome) => 'error' in outcome && onFailure(reviveError(outcome.error)));
  const token = createToken();
  const listener = await listen({ host: '127.0.0.1', port: 0, secure: false }, token, (link) =>
    awaitGreeting<SupervisorGreeting>(link, (greeting) => supervisor.accept(link, greeting)),
  );
  try {
    const boot = {
      jobId: 'job',
      moduleUrl,
      sources: loadedSnapshot()?.sourcesOf(moduleUrl),
      options,
      exposed: runtime.exposed,
      livenessTimeoutMs,
      supervisor: { addresses: [listener.address], token, giveUpAfterMs: livenessTimeoutMs },
    };
    await runDrivers(supervisor, { ...boot, trace, quiet }, settings, signal);
    const outcome = await supervisor.outcome;
    if ('error' in outcome) throw reviveError(outcome.error);
    return outcome.json;
  } finally {
    await supervisor.close();
    listener.close();
  }
}

/** Returns once the supervisor has an outcome and the last driver is gone. */
async function runDrivers(
  supervisor: DriverSupervisor,
  boot: Omit<DriverBoot, 'attempt' | 'token'>,
  { restarts, logger, graceMs }: Settings,
  signal: AbortSignal | undefined,
): Promise<void> {
  for (;;) {
    const credentials = await supervisor.nextDriver();
    if (signal?.aborted) throw abortError(signal);
    const driver = startDriverProcess({ ...boot, ...credentials }, (line) => logOutput(logger, undefined, line), {
      nodeFlags: sharedNodeFlags(),
    });
    const killAfter = (timeoutMs: number, isOverdue: () => boolean): void => {
      const timer = setTimeout(() => {
        if (!isOverdue()) return;
        logger.warn(`the job did not close within ${timeoutMs} ms, so what is left is killed`);
        driver.kill();
      }, timeoutMs);
      void driver.exited.then(() => clearTimeout(timer));
    };
    const interrupt = (): void => {
      supervisor.interrupt();
      killAfter(interruptTimeMs(graceMs), () => !supervisor.ended);
    };
    signal?.addEventListener('abort', interrupt);
    void supervisor.outcome.then(() => killAfter(closingTimeMs(graceMs), () => true));
    const { reason } = await driver.exited;
    signal?.removeEventListener('abort', interrupt);
    if (supervisor.ended) return;
    if (signal?.aborted) throw abortError(signal);
    if (credentials.attempt === restarts) {
      throw new ShoalError('DRIVER_FAILED', `the driver ${reason}, and has no restart left of the ${restarts} allowed`);
    }
    logger.warn(`the driver ${reason}; restart ${credentials.attempt + 1} of ${restarts}`);
  }
}
