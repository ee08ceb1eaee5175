import { formatDuration } from '@shoal/driver/status';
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
  return withClient(flags, async (client) => {
    for await (const lines of client.logPages(job, { follow: flags.follow })) {
      const texts = lines.map((line) => (flags.json ? JSON.stringify(line) : formatLogLine(line)));
      if (!(await print(texts.join('\n')))) return;
    }
  });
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
