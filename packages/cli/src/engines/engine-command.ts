import { requireJobFile } from '@shoal/driver';
import { EngineRun, type EngineRunOptions } from '@shoal/engines';
import { reportingFailure } from '../cluster/failure.ts';
import { print } from '../cluster/output.ts';
import { followToEnd, toVariable } from '../cluster/submit-command.ts';
import { EXIT } from '../exit-codes.ts';
import { onInterrupt } from '../interrupts.ts';
import { formatError } from '../presentation.ts';
import type { EngineFlags } from './engine-flags.ts';

type Flags = EngineFlags &
  Pick<EngineRunOptions, 'on' | 'address'> &
  Pick<EngineRunOptions['job'], 'isolation' | 'restarts'> & { readonly quiet?: boolean; readonly grace?: number };

export const runOnEngine = reportingFailure(async (path: string, args: string[], flags: Flags): Promise<number> => {
  try {
    requireJobFile(path);
  } catch (error) {
    await print(formatError(error), process.stderr);
    return EXIT.usage;
  }
  const { isolation, restarts, include, external } = flags;
  const run = new EngineRun(path, {
    ...flags,
    memoryMb: flags.memory,
    driverMemoryMb: flags.driverMemory,
    graceMs: flags.grace,
    srunFlags: flags.srunFlag,
    startTimeoutMs: flags.startTimeout,
    orphanTimeoutMs: flags.orphanTimeout,
    job: { args, isolation, restarts, include, external, env: Object.fromEntries((flags.env ?? []).map(toVariable)) },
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
