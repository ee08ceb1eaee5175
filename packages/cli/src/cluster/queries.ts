import { type JobDetail, type LogLine, MASTER_SOURCE } from '@shoal/cluster';
import { formatDuration } from '@shoal/driver/status';
import { reviveError } from '@shoal/wire';
import { formatError } from '../presentation.ts';
import { type ClientFlags, withClient } from './connection.ts';
import { formatFields, formatLogLine, formatTable, print } from './output.ts';

/** Prints an answer as JSON, or in the way that suits a person. */
async function show<T>(
  flags: ClientFlags,
  ask: Parameters<typeof withClient<T>>[1],
  format: (answer: T) => string,
): Promise<void> {
  const answer = await withClient(flags, ask);
  await print(flags.json ? JSON.stringify(answer) : format(answer));
}

export function showJobs(job: string | undefined, flags: ClientFlags): Promise<void> {
  if (job !== undefined) {
    return show(
      flags,
      (client) => client.job(job),
      ({ settings, error, ...rest }) => formatFields({ ...rest, ...settings, error: error?.message }),
    );
  }
  return show(
    flags,
    (client) => client.jobs(),
    (jobs) =>
      formatTable([
        ['ID', 'NAME', 'PRINCIPAL', 'STATE', 'RUNS', 'CPUS', 'MB', 'TIME', ''],
        ...jobs.map(({ id, name, principal, state, runs, usage, submittedAt, endedAt = Date.now(), waiting = '' }) => [
          ...[id, name, principal, state, runs, usage.cpus, usage.memoryMb],
          ...[formatDuration(endedAt - submittedAt), waiting],
        ]),
      ]),
  );
}

export function showWorkers(flags: ClientFlags): Promise<void> {
  return show(
    flags,
    (client) => client.workers(),
    (workers) =>
      formatTable([
        ['ID', 'HOST', 'LOCATION', 'STATE', 'CPUS', 'MB', 'PROCESSES'],
        ...workers.map(({ id, host, location, state, used, capacity, processes }) => [
          ...[id, host, location, state],
          ...[`${used.cpus}/${capacity.cpus}`, `${used.memoryMb}/${capacity.memoryMb}`, processes],
        ]),
      ]),
  );
}

export function showMaster(flags: ClientFlags): Promise<void> {
  return show(
    flags,
    (client) => client.master(),
    ({ config, ...rest }) => formatFields({ ...rest, ...config }),
  );
}

export function showLogs(job: string, flags: ClientFlags & { follow?: boolean }): Promise<void> {
  const format = (line: LogLine): string => (flags.json ? JSON.stringify(line) : formatLogLine(line));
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

export function kill(job: string, flags: ClientFlags): Promise<void> {
  return show(
    flags,
    (client) => client.kill(job),
    ({ id, state }) => `${id} ${state}`,
  );
}

export function restart(job: string, flags: ClientFlags): Promise<void> {
  return show(
    flags,
    (client) => client.restart(job),
    ({ id }) => id,
  );
}
