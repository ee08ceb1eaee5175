import { fileURLToPath } from 'node:url';
import { importBundled, importModule } from '@shoal/task';
import { recordError } from '@shoal/wire';
import { loadJob } from '../job-file.ts';
import { interceptLogger, type Logger, QUIET_LOGGER } from '../options.ts';
import { formatResult } from '../result-json.ts';
import { runToEnd } from '../run.ts';
import { DriverPersistence } from './driver-persistence.ts';
import { SupervisorClient } from './supervisor-client.ts';
import type { DriverBoot } from './supervisor-protocol.ts';

/** Runs one attempt of a job, and resolves once its supervisor has the outcome and its evaluators are gone. */
export async function runDriver(boot: DriverBoot, lost: (reason: string) => void): Promise<void> {
  const interrupter = new AbortController();
  const supervisor = new SupervisorClient(boot, { interrupt: () => interrupter.abort(), lost });
  let recorded: Promise<void> | undefined;
  const onFailure = (error: unknown): Promise<void> => {
    recorded ??= supervisor.report({ error: recordError(error) });
    return recorded;
  };
  const connected = supervisor.connect();
  try {
    const job = await (boot.bundled
      ? loadJob(boot.moduleUrl, 'the job file', (folder) => importBundled(fileURLToPath(folder)))
      : loadJob(boot.moduleUrl, undefined, (url) => importModule(url, boot.sources)));
    supervisor.restarts = boot.options.restarts ?? job.options?.restarts ?? 0;
    await connected;
    const { attempt, token } = boot;
    const own = job.options?.logger;
    const logger = own ? sharingWarnings(own, supervisor) : boot.quiet ? QUIET_LOGGER : undefined;
    await runToEnd(
      job,
      { ...boot.options, runtime: supervisor, logger, signal: interrupter.signal },
      {
        // A driver that will have no successor need not wait for a journal.
        persist:
          supervisor.restarts > 0 ? (parts) => new DriverPersistence(parts, supervisor, { attempt, token }) : undefined,
        onResult: (result) => supervisor.report({ json: formatResult(result) }),
        onFailure,
        trace: boot.trace,
      },
    );
  } catch (error) {
    await onFailure(error);
  }
}

/** The job's log has this process's output, so it lacks only the warnings that `logger` does not print. */
function sharingWarnings(logger: Logger, supervisor: SupervisorClient): Logger {
  const printed = (): number => process.stdout.bytesWritten + process.stderr.bytesWritten;
  return interceptLogger(logger, ({ level, message }, log) => {
    const before = printed();
    log();
    if (level === 'warn' && printed() === before) supervisor.warn(message);
  });
}
