import { resolve } from 'node:path';
import type { ClusterClient } from '@shoal/cluster';
import { requireJobFile } from '@shoal/driver';
import { EngineRun, type EngineRunOptions } from '@shoal/engines';
import { createTrace } from '@shoal/status/trace';
import { resolvePorts, reviveError } from '@shoal/wire';
import { reportFailure } from '../cluster/failure.ts';
import { followJob } from '../cluster/follow-job.ts';
import { bundledEnvironment } from '../cluster/submit-command.ts';
import { dashboardChannel } from '../dashboard/channel.ts';
import type { EnvironmentFlags } from '../environment-flags.ts';
import { EXIT } from '../exit-codes.ts';
import { onInterrupt } from '../interrupts.ts';
import { Reporter, type ReportFlags } from '../terminal/reporter.ts';

/** Most flags have the name of the option that they set. */
export interface EngineFlags
  extends EnvironmentFlags,
    ReportFlags,
    Omit<EngineRunOptions, 'job' | 'note' | 'trace'>,
    Omit<EngineRunOptions['job'], 'args' | 'env'> {
  readonly memory?: number;
  readonly driverMemory?: number;
  readonly grace?: number;
  readonly srunFlag?: string[];
  readonly startTimeout?: number;
  readonly orphanTimeout?: number;
  readonly dryRun?: boolean;
  readonly trace?: string;
}

const ENGINE_NAMES = { slurm: 'Slurm', kubernetes: 'Kubernetes' };

/** One `shoal run --on`, from its flags to its exit code. */
export class EngineCommand {
  private readonly reporter: Reporter;
  private readonly dashboard = dashboardChannel();
  private interruption: number | undefined;
  private killJob: (() => void) | undefined;

  constructor(
    private readonly path: string,
    private readonly args: string[],
    private readonly flags: EngineFlags,
  ) {
    this.reporter = new Reporter(flags, this.dashboard?.logEntry.bind(this.dashboard));
  }

  async run(): Promise<number> {
    try {
      const exitCode = await this.runOnEngine();
      return exitCode === EXIT.success ? exitCode : (this.interruption ?? exitCode);
    } catch (error) {
      return this.interruption ?? reportFailure(error, () => this.fail(error));
    } finally {
      this.reporter.close();
    }
  }

  private async runOnEngine(): Promise<number> {
    const { path, flags, reporter } = this;
    try {
      requireJobFile(path);
    } catch (error) {
      this.fail(error);
      return EXIT.usage;
    }
    const run = new EngineRun(path, this.options());
    if (flags.dryRun) {
      await reporter.succeed(await run.describe());
      return EXIT.success;
    }
    onInterrupt((exitCode) => {
      this.interruption = exitCode;
      reporter.fail(undefined, true);
      this.dashboard?.end({ state: 'killed' });
      this.killJob?.();
      run.fail(new Error('interrupted'));
    });
    this.dashboard?.update({ state: 'queued', waiting: `waiting for ${ENGINE_NAMES[flags.on]} to start the workers` });
    return run.run((client, job) => this.follow(client, job));
  }

  private options(): EngineRunOptions {
    const { args, flags } = this;
    const { isolation, plaintext, restarts, external, inspectTask } = flags;
    const cpuProf = flags.cpuProf && resolve(flags.cpuProf);
    return {
      ...flags,
      ports: resolvePorts(flags.ports),
      memoryMb: flags.memory,
      driverMemoryMb: flags.driverMemory,
      graceMs: flags.grace,
      srunFlags: flags.srunFlag,
      startTimeoutMs: flags.startTimeout,
      orphanTimeoutMs: flags.orphanTimeout,
      trace: flags.trace === undefined || flags.dryRun ? undefined : createTrace(resolve(flags.trace)),
      job: { args, isolation, plaintext, restarts, external, inspectTask, cpuProf, ...bundledEnvironment(flags) },
      note: this.reporter.logger.warn,
    };
  }

  private async follow(client: ClusterClient, job: Promise<{ id: string }>): Promise<number> {
    const { flags, reporter } = this;
    // If this fails, so does the wait below.
    this.killJob = () => void job.then(({ id }) => client.kill(id)).catch(() => {});
    const { json = 'null', error } = await followJob(client, (await job).id, reporter, flags);
    if (this.interruption !== undefined) return this.interruption;
    if (error) {
      this.fail(reviveError(error));
      return EXIT.failure;
    }
    this.dashboard?.end({ state: 'succeeded', json });
    await reporter.succeed(json);
    return EXIT.success;
  }

  private fail(error: unknown): void {
    this.reporter.fail(error, false);
    this.dashboard?.fail(error);
  }
}
