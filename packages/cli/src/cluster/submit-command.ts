import { setTimeout as sleep } from 'node:timers/promises';
import { ShoalError } from '@shoal/base';
import type { ClusterClient, JobEnd, SubmitOptions } from '@shoal/cluster';
import { requireJobFile } from '@shoal/driver';
import { reviveError } from '@shoal/wire';
import { EXIT } from '../exit-codes.ts';
import { onInterrupt } from '../interrupts.ts';
import { formatError } from '../presentation.ts';
import { Reporter } from '../terminal/reporter.ts';
import { type ClientFlags, withClient } from './connection.ts';
import { formatLogLine, print } from './output.ts';

const PROGRESS_POLL_MS = 500;

interface SubmitFlags
  extends ClientFlags,
    Pick<SubmitOptions, 'name' | 'priority' | 'restarts' | 'isolation' | 'include' | 'external'> {
  readonly wait?: boolean;
  readonly quiet?: boolean;
  readonly grace?: number;
  readonly cpus?: number;
  readonly memory?: number;
  readonly driverCpus?: number;
  readonly driverMemory?: number;
  readonly env?: string[];
}

export async function submit(path: string, args: string[], flags: SubmitFlags): Promise<number> {
  if (!checkJobFile(path)) return EXIT.usage;
  const { name, priority, restarts, isolation, include, external } = flags;
  const options = {
    ...{ name, priority, restarts, isolation, include, external, args },
    graceMs: flags.grace,
    env: toEnvironment(flags.env),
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

export function wait(job: string, flags: ClientFlags): Promise<number> {
  return withClient(flags, async (client) => reportEnd(await client.wait(job), flags));
}

/** Follows a job from its submission, with the output and exit codes of `shoal run`. The first signal kills it. */
export async function followToEnd(
  client: ClusterClient,
  job: Promise<{ id: string }>,
  flags: ClientFlags & { readonly quiet?: boolean } = {},
): Promise<number> {
  let interruption: number | undefined;
  onInterrupt((exitCode) => {
    interruption = exitCode;
    process.stderr.write('Interrupted\n');
    // If this fails, so does the wait below.
    job.then(({ id }) => client.kill(id)).catch(() => {});
  });
  const { id } = await job;
  const relayLog = async (): Promise<void> => {
    for await (const lines of client.logPages(id, { follow: true }))
      await print(lines.map(formatLogLine).join('\n'), process.stderr);
  };
  const reporter = new Reporter({ quiet: flags.quiet }, false);
  let hasEnded = false;
  const showProgress = async (): Promise<void> => {
    for (; !hasEnded; await sleep(PROGRESS_POLL_MS)) {
      // The wait below reports any trouble with the master.
      const status = await client.progress(id).catch(() => undefined);
      if (status) reporter.show(status);
    }
  };
  if (!flags.quiet) void showProgress();
  const [end] = await Promise.all([client.wait(id), relayLog()]).finally(() => {
    hasEnded = true;
    reporter.close();
  });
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
export function checkJobFile(path: string): boolean {
  try {
    requireJobFile(path);
    return true;
  } catch (error) {
    void print(formatError(error), process.stderr);
    return false;
  }
}

export function toEnvironment(variables: string[] = []): Record<string, string> {
  return Object.fromEntries(variables.map(toVariable));
}

function toVariable(text: string): [string, string] {
  const [name] = text.split('=', 1);
  const value = text.includes('=') ? text.slice(name.length + 1) : process.env[name];
  if (value === undefined) throw new ShoalError('INVALID_ARGUMENT', `--env ${name}: that variable is not set here`);
  return [name, value];
}
