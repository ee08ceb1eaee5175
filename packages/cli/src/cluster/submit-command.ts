import type { ClusterClient, JobEnd, SubmitOptions } from '@shoal/cluster';
import { preloadedFiles, requireJobFile } from '@shoal/driver';
import { reviveError } from '@shoal/wire';
import { type EnvironmentFlags, readEnvironmentFlags } from '../environment-flags.ts';
import { EXIT } from '../exit-codes.ts';
import { onInterrupt } from '../interrupts.ts';
import { formatError } from '../presentation.ts';
import { Reporter } from '../terminal/reporter.ts';
import { type ClientFlags, withClient } from './connection.ts';
import { followJob } from './follow-job.ts';
import { print } from './output.ts';

interface SubmitFlags
  extends ClientFlags,
    EnvironmentFlags,
    Pick<
      SubmitOptions,
      'name' | 'priority' | 'restarts' | 'isolation' | 'plaintext' | 'inspectTask' | 'include' | 'external'
    > {
  readonly wait?: boolean;
  readonly quiet?: boolean;
  readonly grace?: number;
  readonly cpus?: number;
  readonly memory?: number;
  readonly driverCpus?: number;
  readonly driverMemory?: number;
}

export async function submit(path: string, args: string[], flags: SubmitFlags): Promise<number> {
  if (!checkJobFile(path)) return EXIT.usage;
  const { name, priority, restarts, isolation, plaintext, external } = flags;
  const options = {
    ...{ name, priority, restarts, isolation, plaintext, external, args },
    graceMs: flags.grace,
    inspectTask: flags.inspectTask,
    ...bundledEnvironment(flags),
    evaluator: { cpus: flags.cpus, memoryMb: flags.memory },
    driver: { cpus: flags.driverCpus, memoryMb: flags.driverMemory },
  };
  return withClient(flags, async (client) => {
    const submitted = client.submit(path, options);
    if (flags.wait) return followToEnd(client, submitted, flags);
    const job = await submitted;
    await print(flags.json ? JSON.stringify(job) : job.id);
    return EXIT.success;
  });
}

/** The environment flags of a job that travels as a bundle, which then holds the files that they preload. */
export function bundledEnvironment(
  flags: EnvironmentFlags & Pick<SubmitOptions, 'include'>,
): Pick<SubmitOptions, 'env' | 'nodeFlags' | 'include'> {
  const { env, nodeFlags } = readEnvironmentFlags(flags);
  if (nodeFlags.length === 0) return { env, include: flags.include };
  return { env, nodeFlags, include: [...(flags.include ?? []), ...preloadedFiles(nodeFlags)] };
}

export function wait(job: string, flags: ClientFlags): Promise<number> {
  return withClient(flags, async (client) => reportEnd(await client.wait(job), flags));
}

/** The first signal kills the job. The output and the exit codes are those of `shoal run`. */
async function followToEnd(client: ClusterClient, job: Promise<{ id: string }>, flags: SubmitFlags): Promise<number> {
  const reporter = new Reporter({ quiet: flags.quiet });
  let interruption: number | undefined;
  onInterrupt((exitCode) => {
    interruption = exitCode;
    reporter.fail(undefined, true);
    // If this fails, so does the wait below.
    job.then(({ id }) => client.kill(id)).catch(() => {});
  });
  const end = await followJob(client, (await job).id, reporter, flags).finally(() => reporter.close());
  return interruption ?? reportEnd(end, flags, (json) => reporter.succeed(json));
}

async function reportEnd(
  { job, json = 'null', error }: JobEnd,
  flags: ClientFlags,
  printResult: (json: string) => Promise<unknown> = print,
): Promise<number> {
  if (error) await print(formatError(reviveError(error)), process.stderr);
  if (flags.json) await printResult(JSON.stringify({ job, error, result: error ? undefined : JSON.parse(json) }));
  else if (!error) await printResult(json);
  return error ? EXIT.failure : EXIT.success;
}

/** Prints why, and returns false, if there is no job file at `path`. */
function checkJobFile(path: string): boolean {
  try {
    requireJobFile(path);
    return true;
  } catch (error) {
    void print(formatError(error), process.stderr);
    return false;
  }
}
