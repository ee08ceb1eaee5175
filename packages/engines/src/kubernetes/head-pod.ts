import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Deferred, deferred, getOrInsert, Watchdog } from '@shoal/base';
import { ClusterClient } from '@shoal/cluster';
import { decode, encode } from '@shoal/codec';
import { DEFAULT_GRACE_MS } from '@shoal/task';
import { listen } from '@shoal/wire';
import { engineError } from '../engine-error.ts';
import { startHead } from '../head.ts';
import { COMMAND_IDENTITY, exitOnOomKill, headPorts, readBoot } from './pod.ts';
import { createPodTrace, serveTrace, TRACE_IDENTITY } from './trace-copy.ts';

/** A new Pod may need a new node and the image. */
const REPLACEMENT_MS = 300_000;
/** For the command to fetch the job's last lines. */
const LINGER_MS = 1000;

/** Its end finishes the Job, and Kubernetes then deletes that with all that it owns. So it needs no API rights. */
export async function runHeadPod(stop: AbortSignal): Promise<void> {
  const stopped = once(stop, 'abort');
  const { name, token, ports, orphanTimeoutMs, traced } = readBoot();
  const { master, control } = headPorts(ports);
  exitOnOomKill();
  stop.throwIfAborted();
  const head = await startHead({
    ...{ name, token, port: master, ports, state: '/tmp/shoal-state' },
    replacementMs: REPLACEMENT_MS,
    trace: traced ? createPodTrace() : undefined,
  });
  const orphaned = deferred<never>();
  const watchdog = new Watchdog(orphanTimeoutMs, () =>
    orphaned.reject(engineError(`the command has been silent for ${orphanTimeoutMs / 1000} s`)),
  );
  // Only the command may read the nodes' labels, so a worker waits here until the command has sent its location.
  const locations = new Map<string, Deferred<string>>();
  const locationOf = (node: string): Deferred<string> => getOrInsert(locations, node, deferred<string>);
  await listen({ host: '', port: control, secure: true }, token, (link, identity) => {
    if (identity === TRACE_IDENTITY) return serveTrace(link);
    const fromCommand = (bytes: Uint8Array): void => {
      watchdog.feed();
      for (const [node, location] of decode(bytes) as [string, string][]) locationOf(node).resolve(location);
      link.send([encode(null)]);
    };
    const fromWorker = (bytes: Uint8Array): void => {
      void locationOf(decode(bytes) as string).promise.then((location) => link.send([encode(location)]));
    };
    link.receive({ message: identity === COMMAND_IDENTITY ? fromCommand : fromWorker, close(): void {} });
  });
  try {
    await Promise.race([stopped, orphaned.promise, head.ended]);
  } finally {
    await endJob(new ClusterClient({ master: head.address, token }), name).catch(() => {});
  }
}

/** If the workers are being stopped too, their tasks already have notice, and keep all their grace time. */
async function endJob(client: ClusterClient, name: string): Promise<void> {
  const { endedAt, settings } = await client.job(name);
  if (endedAt !== undefined) return;
  await client.wait(name, { timeoutMs: settings.graceMs ?? DEFAULT_GRACE_MS }).catch(() => client.kill(name));
  await sleep(LINGER_MS);
}
