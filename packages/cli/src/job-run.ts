import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { deferred, messageOf, ShoalError } from '@shoal/base';
import type { JobAction, LocalSource } from '@shoal/dashboard';
import {
  type CommandOptions,
  formatResult,
  hosts,
  type Isolation,
  type Job,
  type JobOptions,
  loadJob,
  requireJobFile,
  runToEnd,
  type Watchers,
} from '@shoal/driver';
import type { JobStatus } from '@shoal/driver/status';
import { type EnvironmentFlags, readEnvironmentFlags } from './environment-flags.ts';
import { EXIT } from './exit-codes.ts';
import { onInterrupt } from './interrupts.ts';
import { Reporter, type ReportFlags } from './terminal/reporter.ts';

export interface RunFlags extends ReportFlags, EnvironmentFlags {
  readonly isolation?: Isolation;
  readonly hosts?: string;
  readonly launcher?: string;
  readonly address?: string;
  readonly ports?: string;
  readonly restarts?: number;
  readonly grace?: number;
  readonly trace?: string;
  readonly ui?: boolean;
  readonly uiPort?: number;
}

/** One `shoal run`, from its flags to its exit code. */
export class JobRun {
  private readonly reporter: Reporter;
  private readonly moduleUrl: string;
  private readonly signalled = deferred();
  private interrupter = new AbortController();
  private dashboard: LocalSource | undefined;
  private exitCode: number = EXIT.usage;
  /** Why the job is being stopped. */
  private stopping: JobAction | undefined;
  private reported = false;

  constructor(
    private readonly path: string,
    private readonly args: string[],
    private readonly flags: RunFlags,
  ) {
    this.reporter = new Reporter(flags, flags.ui === true);
    this.moduleUrl = pathToFileURL(path).href;
  }

  async run(): Promise<number> {
    try {
      const json = await this.toResult();
      this.dashboard?.end('succeeded');
      await this.reporter.succeed(json);
      this.exitCode = EXIT.success;
    } catch (error) {
      this.report(error);
    }
    const { exitCode } = this;
    // The dashboard outlives the job only on a terminal, so that scripts are not held up.
    if (this.dashboard && process.stderr.isTTY && !this.stopping) {
      this.reporter.announce('The job has ended. Its dashboard stays up until Ctrl-C.');
      await this.signalled.promise;
    }
    this.reporter.close();
    return exitCode;
  }

  private async toResult(): Promise<string> {
    const { path, flags } = this;
    requireJobFile(path);
    const launcher = flags.launcher?.trim().split(/\s+/);
    const runtime = flags.hosts === undefined ? undefined : hosts(flags.hosts.split(','), { launcher });
    const environment = readEnvironmentFlags(flags);
    // As under `submit`, the driver has the variables too.
    Object.assign(process.env, environment.env);
    const trace =
      flags.trace === undefined ? undefined : (await import('@shoal/driver/trace')).createTrace(resolve(flags.trace));
    this.exitCode = EXIT.failure;
    const job = await loadJob(this.moduleUrl, path);
    onInterrupt((exitCode) => {
      this.stop('kill', exitCode);
      this.signalled.resolve();
    });
    if (flags.ui) await this.startDashboard();
    const onStatus = flags.quiet && !flags.ui ? undefined : (status: JobStatus): void => this.show(status);
    for (;;) {
      try {
        return await this.attempt(job, { runtime, ...environment }, { onStatus, trace });
      } catch (error) {
        if (this.stopping !== 'restart') throw error;
      }
      this.reporter.logger.warn('the job starts again, as the dashboard asked');
      this.stopping = undefined;
      this.interrupter = new AbortController();
      this.dashboard?.restarted();
    }
  }

  private async startDashboard(): Promise<void> {
    const { LocalSource, serveDashboard } = await import('@shoal/dashboard');
    const dashboard = new LocalSource(basename(this.path), (action) => this.stop(action));
    const { url } = await serveDashboard(dashboard, this.flags.uiPort);
    this.dashboard = dashboard;
    this.reporter.onEntry = ({ level, message, source }) =>
      dashboard.log(source ?? (level === 'output' ? 'driver' : 'shoal'), message);
    this.reporter.announce(`Dashboard: ${url}`);
  }

  private async attempt(job: Job<unknown>, given: JobOptions & CommandOptions, watchers: Watchers): Promise<string> {
    const { isolation, address, ports, grace: graceMs, restarts = job.options?.restarts } = this.flags;
    const logger = job.options?.logger ?? this.reporter.logger;
    const { signal } = this.interrupter;
    const options = { ...given, isolation, address, ports, graceMs, logger, args: this.args, signal };
    const onFailure = (error: unknown): unknown => this.stopping === 'restart' || this.report(error);
    if (!restarts) return formatResult(await runToEnd(job, options, { ...watchers, onFailure }));
    const { supervise } = await import('@shoal/driver/supervisor');
    return supervise(this.moduleUrl, job, { ...options, restarts }, onFailure, {
      ...watchers,
      quiet: this.flags.quiet,
    });
  }

  private stop(action: JobAction, exitCode: number = EXIT.interrupted): void {
    if (this.stopping === 'kill') return;
    this.stopping = action;
    if (action === 'kill') this.exitCode = exitCode;
    this.interrupter.abort();
  }

  private show(status: JobStatus): void {
    if (this.dashboard) this.dashboard.status = status;
    this.reporter.show(status);
  }

  private report(error: unknown): void {
    if (this.reported) return;
    this.reported = true;
    if (error instanceof ShoalError && error.code === 'WRITE_FAILED') this.exitCode = EXIT.failure;
    this.reporter.fail(error, this.stopping !== undefined);
    if (this.stopping) this.dashboard?.end('killed');
    else this.dashboard?.end('failed', messageOf(error));
  }
}
