import { EngineRun, type EngineRunOptions } from '@shoal/engines';
import { resolvePorts } from '@shoal/wire';
import { reportingFailure } from '../cluster/failure.ts';
import { print } from '../cluster/output.ts';
import { bundledEnvironment, checkJobFile, followToEnd } from '../cluster/submit-command.ts';
import type { EnvironmentFlags } from '../environment-flags.ts';
import { EXIT } from '../exit-codes.ts';
import { onInterrupt } from '../interrupts.ts';

/** Most flags have the name of the option that they set. */
interface EngineFlags
  extends EnvironmentFlags,
    Omit<EngineRunOptions, 'job' | 'note'>,
    Omit<EngineRunOptions['job'], 'args' | 'env'> {
  readonly memory?: number;
  readonly driverMemory?: number;
  readonly grace?: number;
  readonly srunFlag?: string[];
  readonly startTimeout?: number;
  readonly orphanTimeout?: number;
  readonly dryRun?: boolean;
  readonly quiet?: boolean;
}

export const runOnEngine = reportingFailure(async (path: string, args: string[], flags: EngineFlags) => {
  if (!checkJobFile(path)) return EXIT.usage;
  const { isolation, restarts, external } = flags;
  const run = new EngineRun(path, {
    ...flags,
    ports: resolvePorts(flags.ports),
    memoryMb: flags.memory,
    driverMemoryMb: flags.driverMemory,
    graceMs: flags.grace,
    srunFlags: flags.srunFlag,
    startTimeoutMs: flags.startTimeout,
    orphanTimeoutMs: flags.orphanTimeout,
    job: { args, isolation, restarts, external, ...bundledEnvironment(flags) },
    note: (text) => process.stderr.write(`shoal: ${text}\n`),
  });
  if (flags.dryRun) {
    await print(await run.describe());
    return EXIT.success;
  }

  let interruption: number | undefined;
  onInterrupt((exitCode) => {
    interruption = exitCode;
    // Once there is a job, `followToEnd` kills it.
    if (!run.started) process.stderr.write('Interrupted\n');
    run.fail(new Error('interrupted'));
  });
  const exitCode = await run
    .run((client, job) => followToEnd(client, job, { quiet: flags.quiet }))
    .catch((error) => interruption ?? Promise.reject(error));
  return exitCode === EXIT.success ? exitCode : (interruption ?? exitCode);
});
