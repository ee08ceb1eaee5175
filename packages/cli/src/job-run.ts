import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ShoalError } from '@shoal/base';
import {
  type CommandOptions,
  formatResult,
  hosts,
  type Isolation,
  type Job,
  type JobOptions,
  loadJob,
  requireIncluded,
  requireJobFile,
  runToEnd,
  type Watchers,
  withCode,
} from '@shoal/driver';
import type { JobStatus } from '@shoal/status';
import { dashboardChannel } from './dashboard/channel.ts';
import { type EnvironmentFlags, readEnvironmentFlags } from './environment-flags.ts';
import { EXIT } from './exit-codes.ts';
import { onInterrupt } from './interrupts.ts';
import { Reporter, type ReportFlags } from './terminal/reporter.ts';

export interface RunFlags extends ReportFlags, EnvironmentFlags {
  readonly isolation?: Isolation;
  readonly hosts?: string;
  readonly launcher?: string[];
  readonly remoteNode?: string;
  readonly include?: string[];
  readonly external?: string[];
  readonly address?: string;
  readonly ports?: string;
  readonly plaintext?: boolean;
  readonly restarts?: number;
  readonly grace?: number;
  readonly trace?: string;
  readonly inspectTask?: string;
  readonly cpuProf?: string;
  readonly ui?: boolean;
  readonly uiPort?: number;
}

/** One `shoal run`, from its flags to its exit code. */
export class JobRun {
  private readonly reporter: Reporter;
  private readonly moduleUrl: string;
  private readonly interrupter = new AbortController();
  private readonly dashboard = dashboardChannel();
  private exitCode: number = EXIT.usage;
  private reported = false;

  constructor(
    private readonly path: string,
    private readonly args: string[],
    private readonly flags: RunFlags,
  ) {
    this.reporter = new Reporter(flags, this.dashboard?.logEntry.bind(this.dashboard));
    this.moduleUrl = pathToFileURL(path).href;
  }

  async run(): Promise<number> {
    try {
      const json = await this.toResult();
      this.dashboard?.end({ state: 'succeeded', json });
      await this.reporter.succeed(json);
      this.exitCode = EXIT.success;
    } catch (error) {
      this.report(error);
    }
    this.reporter.close();
    return this.exitCode;
  }

  private async toResult(): Promise<string> {
    const { path, flags } = this;
    requireJobFile(path);
    const { launcher, remoteNode: node, include, external } = flags;
    requireIncluded(include);
    const given = flags.hosts === undefined ? undefined : hosts(flags.hosts.split(','), { launcher, node });
    const environment = readEnvironmentFlags(flags);
    // As under `submit`, the driver has the variables too.
    Object.assign(process.env, environment.env);
    const trace =
      flags.trace === undefined ? undefined : (await import('@shoal/status/trace')).createTrace(resolve(flags.trace));
    this.exitCode = EXIT.failure;
    const job = await loadJob(this.moduleUrl, path);
    const chosen = given ?? job.options?.runtime;
    const runtime = chosen?.exposed ? withCode(chosen, { job: this.moduleUrl, include, external }) : given;
    onInterrupt((exitCode) => {
      if (!this.interrupter.signal.aborted) this.exitCode = exitCode;
      this.interrupter.abort();
    });
    const onStatus = flags.quiet && !flags.ui ? undefined : (status: JobStatus): void => this.show(status);
    return this.drive(job, { runtime, ...environment }, { onStatus, trace });
  }

  private async drive(job: Job<unknown>, given: JobOptions & CommandOptions, watchers: Watchers): Promise<string> {
    const { dashboard, flags } = this;
    const {
      isolation,
      plaintext,
      address,
      ports,
      inspectTask,
      cpuProf,
      grace: graceMs = job.options?.graceMs,
      restarts = job.options?.restarts,
    } = flags;
    const own = job.options?.logger;
    const logger = own ? (dashboard?.copying(own) ?? own) : this.reporter.logger;
    const { signal } = this.interrupter;
    const options = {
      ...given,
      isolation,
      address,
      ports,
      plaintext,
      graceMs,
      inspectTask,
      cpuProf,
      logger,
      args: this.args,
      signal,
    };
    const onFailure = (error: unknown): void => this.report(error);
    if (graceMs !== undefined) dashboard?.setGrace(graceMs);
    if (!restarts) return formatResult(await runToEnd(job, options, { ...watchers, onFailure }));
    const { supervise } = await import('@shoal/driver/supervisor');
    return supervise(this.moduleUrl, job, { ...options, restarts }, onFailure, {
      ...watchers,
      onWarning: (message) => dashboard?.log('shoal', message),
      quiet: flags.quiet,
    });
  }

  private show(status: JobStatus): void {
    this.dashboard?.update({ state: 'running', status });
    this.reporter.show(status);
  }

  private report(error: unknown): void {
    if (this.reported) return;
    this.reported = true;
    const interrupted = this.interrupter.signal.aborted;
    if (error instanceof ShoalError && error.code === 'WRITE_FAILED') this.exitCode = EXIT.failure;
    this.reporter.fail(error, interrupted);
    if (interrupted) this.dashboard?.end({ state: 'killed' });
    else this.dashboard?.fail(error);
  }
}
