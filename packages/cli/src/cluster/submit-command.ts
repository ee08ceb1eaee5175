import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClient, JobEnd, SubmitOptions } from '@shoal/cluster';
import { describeFailure, preloadedFiles, requireJobFile } from '@shoal/driver';
import type { JobEnding } from '@shoal/driver/status';
import { reviveError } from '@shoal/wire';
import { dashboardChannel } from '../dashboard/channel.ts';
import { type EnvironmentFlags, readEnvironmentFlags } from '../environment-flags.ts';
import { EXIT } from '../exit-codes.ts';
import { onInterrupt } from '../interrupts.ts';
import { formatError } from '../presentation.ts';
import { Reporter } from '../terminal/reporter.ts';
import { type ClientFlags, withClient } from './connection.ts';
import { formatLogLine, print } from './output.ts';

const PROGRESS_POLL_MS = 500;

interface SubmitFlags
  extends ClientFlags,
    EnvironmentFlags,
    Pick<SubmitOptions, 'name' | 'priority' | 'restarts' | 'isolation' | 'include' | 'external'> {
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
  const { name, priority, restarts, isolation, external } = flags;
  const options = {
    ...{ name, priority, restarts, isolation, external, args },
    graceMs: flags.grace,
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
  const dashboard = dashboardChannel();
  const relayLog = async (): Promise<void> => {
    for await (const lines of client.logPages(id, { follow: true })) {
      for (const { source, text } of lines) dashboard?.log(source, text);
      await print(lines.map(formatLogLine).join('\n'), process.stderr);
    }
  };
  const reporter = new Reporter({ quiet: flags.quiet });
  let hasEnded = false;
  const showSnapshot = async (): Promise<void> => {
    // The wait below reports any trouble with the master.
    const snapshot = await client.snapshot(id).catch(() => undefined);
    if (snapshot) dashboard?.update(snapshot);
    if (snapshot?.status && snapshot.endedAt === undefined) reporter.show(snapshot.status);
  };
  const showProgress = async (): Promise<void> => {
    for (; !hasEnded; await sleep(PROGRESS_POLL_MS)) await showSnapshot();
  };
  if (!flags.quiet || dashboard) void showProgress();
  const [end] = await Promise.all([client.wait(id), relayLog()]).finally(() => {
    hasEnded = true;
    reporter.close();
  });
  if (dashboard) {
    await showSnapshot();
    const error = end.error && describeFailure(reviveError(end.error));
    dashboard.end({ state: end.job.state as JobEnding['state'], json: end.json, error });
  }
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
