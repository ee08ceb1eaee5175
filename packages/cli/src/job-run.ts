import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ShoalError } from '@shoal/base';
import { formatResult, hosts, loadJob, requireJobFiles, runToEnd, withCode } from '@shoal/driver';
import type { JobStatus } from '@shoal/status';
import { EXIT } from './exit-codes.ts';
import { abortOnInterrupt } from './interrupts.ts';
import { type JobFlags, jobOptions } from './job-flags.ts';
import { Reporter, type ReportFlags } from './terminal/reporter.ts';

export interface RunFlags extends ReportFlags, JobFlags {
  readonly hosts?: string;
  readonly launcher?: string[];
  readonly remoteNode?: string;
  readonly address?: string;
  readonly ports?: string;
  readonly trace?: string;
  readonly ui?: boolean;
  readonly uiPort?: number;
}

/** One `shoal run`, from its flags to its exit code. */
export async function runHere(path: string, args: string[], flags: RunFlags): Promise<number> {
  const reporter = new Reporter(flags);
  const { dashboard } = reporter;
  let exitCode: number = EXIT.usage;
  let signal: AbortSignal | undefined;
  let reported = false;

  const onFailure = (error: unknown): void => {
    if (reported) return;
    reported = true;
    if (error instanceof ShoalError && error.code === 'WRITE_FAILED') exitCode = EXIT.failure;
    reporter.fail(error, signal?.aborted === true);
  };
  const show = (status: JobStatus): void => {
    dashboard?.update({ state: 'running', status });
    reporter.show(status);
  };
  const toResult = async (): Promise<string> => {
    const { launcher, remoteNode: node, include, external, address, ports, quiet } = flags;
    requireJobFiles(path, include);
    const onHosts = flags.hosts === undefined ? undefined : hosts(flags.hosts.split(','), { launcher, node });
    const given = jobOptions(args, flags);
    // As under `submit`, the driver has the variables too.
    Object.assign(process.env, given.env);
    const trace =
      flags.trace === undefined ? undefined : (await import('@shoal/status/trace')).createTrace(resolve(flags.trace));
    exitCode = EXIT.failure;

    const moduleUrl = pathToFileURL(path).href;
    const job = await loadJob(moduleUrl, path);
    const own = job.options ?? {};
    const { graceMs = own.graceMs, restarts = own.restarts } = given;
    const chosen = onHosts ?? own.runtime;
    const runtime = chosen?.exposed ? withCode(chosen, { job: moduleUrl, include, external }) : onHosts;
    const logger = own.logger ? (dashboard?.copying(own.logger) ?? own.logger) : reporter.logger;
    signal = abortOnInterrupt();
    const options = { ...given, runtime, address, ports, logger, signal };
    const watchers = { onStatus: reporter.showsStatus ? show : undefined, trace };
    if (graceMs !== undefined) dashboard?.setGrace(graceMs);
    if (!restarts) return formatResult(await runToEnd(job, options, { ...watchers, onFailure }));
    const { supervise } = await import('@shoal/driver/supervisor');
    const onWarning = (message: string): void => dashboard?.log('shoal', message);
    return supervise(moduleUrl, job, { ...options, restarts }, onFailure, { ...watchers, onWarning, quiet });
  };

  try {
    await reporter.succeed(await toResult());
    return EXIT.success;
  } catch (error) {
    onFailure(error);
    return signal?.reason ?? exitCode;
  } finally {
    reporter.close();
  }
}
