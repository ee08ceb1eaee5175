import { oneLineJson } from '@shoal/base';
import { type JobDetail, type JobSummary, type LogLine, MASTER_SOURCE, type WorkerSummary } from '@shoal/cluster';
import { formatDuration } from '@shoal/status';
import { reviveError } from '@shoal/wire';
import { formatError } from '../presentation.ts';
import { type ClientFlags, withClient } from './connection.ts';
import { formatFields, formatLogLine, formatTable, print } from './output.ts';

/** Prints an answer as JSON, or in the way that suits a person. */
function show<T>(flags: ClientFlags, answer: T, format: (answer: T) => string): Promise<unknown> {
  return print(flags.json ? oneLineJson(answer) : format(answer));
}

export async function showJobs(job: string | undefined, flags: ClientFlags): Promise<void> {
  if (job === undefined) await show(flags, await withClient(flags, (client) => client.jobs()), formatJobs);
  else await show(flags, await withClient(flags, (client) => client.job(job)), formatJob);
}

export async function showWorkers(flags: ClientFlags): Promise<void> {
  await show(flags, await withClient(flags, (client) => client.workers()), formatWorkers);
}

export async function showMaster(flags: ClientFlags): Promise<void> {
  const master = await withClient(flags, (client) => client.master());
  await show(flags, master, ({ config, ...rest }) => formatFields({ ...rest, ...config }));
}

function formatJob({ settings, error, ...rest }: JobDetail): string {
  return formatFields({ ...rest, ...settings, error: error?.message });
}

function formatJobs(jobs: JobSummary[]): string {
  const rows = jobs.map(({ id, name, principal, state, runs, usage, submittedAt, endedAt = Date.now(), waiting }) => {
    const time = formatDuration(endedAt - submittedAt);
    return [id, name, principal, state, runs, usage.cpus, usage.memoryMb, time, waiting ?? ''];
  });
  return formatTable([['ID', 'NAME', 'PRINCIPAL', 'STATE', 'RUNS', 'CPUS', 'MB', 'TIME', ''], ...rows]);
}

function formatWorkers(workers: WorkerSummary[]): string {
  const rows = workers.map(({ id, host, location, state, used, capacity, processes }) => {
    const use = [`${used.cpus}/${capacity.cpus}`, `${used.memoryMb}/${capacity.memoryMb}`];
    return [id, host, location, state, ...use, processes];
  });
  return formatTable([['ID', 'HOST', 'LOCATION', 'STATE', 'CPUS', 'MB', 'PROCESSES'], ...rows]);
}

export function showLogs(job: string, flags: ClientFlags & { follow?: boolean }): Promise<void> {
  const format = (line: LogLine): string => (flags.json ? oneLineJson(line) : formatLogLine(line));
  return withClient(flags, async (client) => {
    const before = await client.job(job);
    for await (const lines of client.logPages(before.id, { follow: flags.follow })) {
      if (!(await print(lines.map(format).join('\n')))) return;
    }
    // Without --follow, a job that has ended meanwhile may have said more than was printed.
    const last = errorLine(flags.follow ? await client.job(before.id) : before);
    if (last) await print(format(last));
  });
}

/** The master keeps a job's error apart from its log. */
function errorLine({ error, endedAt }: JobDetail): LogLine | undefined {
  return error && { time: endedAt as number, source: MASTER_SOURCE, text: formatError(reviveError(error)) };
}

export async function kill(job: string, flags: ClientFlags): Promise<void> {
  const killed = await withClient(flags, (client) => client.kill(job));
  await show(flags, killed, ({ id, state }) => `${id} ${state}`);
}

export async function restart(job: string, flags: ClientFlags): Promise<void> {
  const restarted = await withClient(flags, (client) => client.restart(job));
  await show(flags, restarted, ({ id }) => id);
}
