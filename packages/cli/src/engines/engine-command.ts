import { resolve } from 'node:path';
import { requireJobFiles } from '@shoal/driver';
import { EngineRun, type EngineRunOptions } from '@shoal/engines';
import { createTrace } from '@shoal/status/trace';
import { resolvePorts, reviveError } from '@shoal/wire';
import { followJob } from '../cluster/follow-job.ts';
import { EXIT } from '../exit-codes.ts';
import { reportFailure } from '../failure.ts';
import { abortOnInterrupt } from '../interrupts.ts';
import { bundledJobOptions, type JobFlags } from '../job-flags.ts';
import { Reporter, type ReportFlags } from '../terminal/reporter.ts';

/** Most flags have the name of the option that they set. */
export interface EngineFlags extends JobFlags, ReportFlags, Omit<EngineRunOptions, 'job' | 'note' | 'trace'> {
  readonly memory?: number;
  readonly driverMemory?: number;
  readonly srunFlag?: string[];
  readonly startTimeout?: number;
  readonly orphanTimeout?: number;
  readonly dryRun?: boolean;
  readonly trace?: string;
}

const ENGINE_NAMES = { slurm: 'Slurm', kubernetes: 'Kubernetes' };

/** One `shoal run --on`, from its flags to its exit code. */
export async function runOnEngine(path: string, args: string[], flags: EngineFlags): Promise<number> {
  const reporter = new Reporter(flags);
  try {
    requireJobFiles(path, flags.include);
  } catch (error) {
    reporter.fail(error, false);
    return EXIT.usage;
  }
  let interrupted: AbortSignal | undefined;
  try {
    const run = new EngineRun(path, { ...engineOptions(args, flags), note: reporter.logger.warn });
    if (flags.dryRun) {
      await reporter.succeed(await run.describe());
      return EXIT.success;
    }
    interrupted = abortOnInterrupt();
    const waiting = `waiting for ${ENGINE_NAMES[flags.on]} to start the workers`;
    reporter.dashboard?.update({ state: 'queued', waiting });
    const exitCode = await followRun(run, reporter, interrupted);
    return exitCode === EXIT.success ? exitCode : (interrupted.reason ?? exitCode);
  } catch (error) {
    return interrupted?.reason ?? reportFailure(error, () => reporter.fail(error, false));
  } finally {
    reporter.close();
  }
}

function engineOptions(args: string[], flags: EngineFlags): Omit<EngineRunOptions, 'note'> {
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
    job: { ...bundledJobOptions(args, flags), cpuProf: flags.cpuProf && resolve(flags.cpuProf) },
  };
}

function followRun(run: EngineRun, reporter: Reporter, interrupted: AbortSignal): Promise<number> {
  interrupted.addEventListener('abort', () => {
    reporter.fail(undefined, true);
    run.fail(new Error('interrupted'));
  });
  return run.run(async (client, job) => {
    const { json = 'null', error } = await followJob(client, job, reporter, interrupted);
    if (interrupted.aborted) return interrupted.reason;
    if (error) reporter.fail(reviveError(error), false);
    else await reporter.succeed(json);
    return error ? EXIT.failure : EXIT.success;
  });
}
