import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClient, JobEnd } from '@shoal/cluster';
import type { Reporter } from '../terminal/reporter.ts';
import { toLogEntry } from './output.ts';

const PROGRESS_POLL_MS = 500;

/** Relays a job's log and shows its progress, until it has ended. `interrupted` kills it. */
export async function followJob(
  client: ClusterClient,
  submitted: Promise<{ id: string }>,
  reporter: Reporter,
  interrupted: AbortSignal,
): Promise<JobEnd> {
  // If this fails, so does the wait below.
  interrupted.addEventListener('abort', () => submitted.then(({ id }) => client.kill(id)).catch(() => {}));
  const { id } = await submitted;
  const { dashboard } = reporter;
  let hasEnded = false;
  const relayLog = async (): Promise<void> => {
    for await (const lines of client.logPages(id, { follow: true })) await reporter.relay(lines.map(toLogEntry));
  };
  const showSnapshot = async (): Promise<void> => {
    // The wait below reports any trouble with the master.
    const snapshot = await client.snapshot(id).catch(() => undefined);
    if (snapshot) dashboard?.update(snapshot);
    if (snapshot?.status && snapshot.endedAt === undefined) reporter.show(snapshot.status);
  };
  const showProgress = async (): Promise<void> => {
    for (; !hasEnded; await sleep(PROGRESS_POLL_MS)) await showSnapshot();
  };
  if (reporter.showsStatus) void showProgress();
  const [end] = await Promise.all([client.wait(id), relayLog()]).finally(() => {
    hasEnded = true;
  });
  if (dashboard) await showSnapshot();
  return end;
}
