import { oneLineJson } from '@shoal/base';
import type { ClusterClient, JobEnd, SubmitOptions } from '@shoal/cluster';
import { requireJobFiles } from '@shoal/driver';
import { reviveError } from '@shoal/wire';
import { EXIT } from '../exit-codes.ts';
import { abortOnInterrupt } from '../interrupts.ts';
import { bundledJobOptions, type JobFlags } from '../job-flags.ts';
import { formatError } from '../presentation.ts';
import { Reporter } from '../terminal/reporter.ts';
import { type ClientFlags, withClient } from './connection.ts';
import { followJob } from './follow-job.ts';
import { print } from './output.ts';

interface SubmitFlags extends ClientFlags, JobFlags, Pick<SubmitOptions, 'name' | 'priority'> {
  readonly wait?: boolean;
  readonly quiet?: boolean;
  readonly cpus?: number;
  readonly memory?: number;
  readonly driverCpus?: number;
  readonly driverMemory?: number;
}

export async function submit(path: string, args: string[], flags: SubmitFlags): Promise<void> {
  try {
    requireJobFiles(path, flags.include);
  } catch (error) {
    process.exitCode = EXIT.usage;
    await print(formatError(error), process.stderr);
    return;
  }
  const options = {
    ...bundledJobOptions(args, flags),
    name: flags.name,
    priority: flags.priority,
    evaluator: { cpus: flags.cpus, memoryMb: flags.memory },
    driver: { cpus: flags.driverCpus, memoryMb: flags.driverMemory },
  };
  process.exitCode = await withClient(flags, async (client) => {
    const submitted = client.submit(path, options);
    if (flags.wait) return followToEnd(client, submitted, flags);
    const job = await submitted;
    await print(flags.json ? oneLineJson(job) : job.id);
    return EXIT.success;
  });
}

export async function wait(job: string, flags: ClientFlags): Promise<void> {
  process.exitCode = await withClient(flags, async (client) => reportEnd(await client.wait(job), flags));
}

/** The first signal kills the job. The output and the exit codes are those of `shoal run`. */
async function followToEnd(client: ClusterClient, job: Promise<{ id: string }>, flags: SubmitFlags): Promise<number> {
  const reporter = new Reporter({ quiet: flags.quiet });
  const interrupted = abortOnInterrupt();
  interrupted.addEventListener('abort', () => reporter.fail(undefined, true));
  const end = await followJob(client, job, reporter, interrupted).finally(() => reporter.close());
  return interrupted.reason ?? reportEnd(end, flags, (json) => reporter.succeed(json));
}

async function reportEnd(
  { job, json = 'null', error }: JobEnd,
  flags: ClientFlags,
  printResult: (json: string) => Promise<unknown> = print,
): Promise<number> {
  if (error) await print(formatError(reviveError(error)), process.stderr);
  if (flags.json) await printResult(oneLineJson({ job, error, result: error ? undefined : JSON.parse(json) }));
  else if (!error) await printResult(json);
  return error ? EXIT.failure : EXIT.success;
}
