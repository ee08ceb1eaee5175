import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { ShoalError } from '@shoal/base';
import type { ClusterClient, JobEnd, SubmitOptions } from '@shoal/cluster';
import { reviveError } from '@shoal/wire';
import { EXIT } from '../exit-codes.ts';
import { onInterrupt } from '../interrupts.ts';
import { formatError } from '../presentation.ts';
import { Reporter } from '../terminal/reporter.ts';
import { type ClientFlags, withClient } from './connection.ts';
import { followProgress } from './job-progress.ts';
import { formatLogLine, print } from './output.ts';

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
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    await print(formatError(new ShoalError('BAD_JOB', `there is no job file at ${resolve(path)}`)), process.stderr);
    return EXIT.usage;
  }
  const { name, priority, restarts, isolation, include, external } = flags;
  const options = {
    ...{ name, priority, restarts, isolation, include, external, args },
    graceMs: flags.grace,
    env: Object.fromEntries((flags.env ?? []).map(toVariable)),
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

/** Gives a job that is on its way the output and exit codes of `shoal run`. The first signal kills it. */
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
  const relay = async (): Promise<void> => {
    for await (const lines of client.logPages(id, { follow: true }))
      await print(lines.map(formatLogLine).join('\n'), process.stderr);
  };
  const reporter = new Reporter({ quiet: flags.quiet }, false);
  const stop = flags.quiet ? undefined : followProgress(client, id, (status) => reporter.show(status));
  const [end] = await Promise.all([client.wait(id), relay()]).finally(() => {
    stop?.();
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

export function toVariable(text: string): [string, string] {
  const [name] = text.split('=', 1);
  const value = text.includes('=') ? text.slice(name.length + 1) : process.env[name];
  if (value === undefined) throw new ShoalError('INVALID_ARGUMENT', `--env ${name}: that variable is not set here`);
  return [name, value];
}
