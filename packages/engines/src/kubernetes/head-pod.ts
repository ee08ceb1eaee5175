import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Deferred, deferred, getOrInsert, Watchdog } from '@shoal/base';
import { ClusterClient } from '@shoal/cluster';
import { createTrace, readEvents } from '@shoal/status/trace';
import { DEFAULT_GRACE_MS } from '@shoal/task';
import { listen, serveCalls } from '@shoal/wire';
import { engineError } from '../engine-error.ts';
import { startHead } from '../head.ts';
import { exitOnOomKill, type HeadCalls, headPorts, includedFolder, readBoot } from './pod.ts';

/** A new Pod may need a new node and the image. */
const REPLACEMENT_MS = 300_000;
/** For the command to fetch the job's last lines. */
const LINGER_MS = 1000;
const TRACE_PATH = '/tmp/shoal-trace.json';
const TRACE_CHUNK_BYTES = 2 ** 20;

/** Its end finishes the Job, and Kubernetes then deletes that with all that it owns. So it needs no API rights. */
export async function runHeadPod(stop: AbortSignal): Promise<void> {
  const stopped = once(stop, 'abort');
  const boot = readBoot();
  const { name, token, ports, orphanTimeoutMs } = boot;
  const { master, control } = headPorts(ports);
  exitOnOomKill();
  stop.throwIfAborted();
  const head = await startHead({
    ...{ name, token, port: master, ports, state: '/tmp/shoal-state' },
    replacementMs: REPLACEMENT_MS,
    trace: boot.traced ? createTrace(TRACE_PATH) : undefined,
    workingFolder: includedFolder(boot),
  });
  const orphaned = deferred<never>();
  const watchdog = new Watchdog(orphanTimeoutMs, () =>
    orphaned.reject(engineError(`the command has been silent for ${orphanTimeoutMs / 1000} s`)),
  );
  const locations = new Map<string, Deferred<string>>();
  const locationOf = (node: string): Deferred<string> => getOrInsert(locations, node, deferred<string>);
  const handlers: { [M in keyof HeadCalls]: (params: HeadCalls[M][0]) => unknown } = {
    beat: () => watchdog.feed(),
    locate: ([node, location]) => locationOf(node).resolve(location),
    locationOf: (node) => locationOf(node).promise,
    readTrace: (offset) => readEvents(TRACE_PATH, offset, TRACE_CHUNK_BYTES),
  };
  const answer = async (method: string, params: unknown): Promise<unknown> =>
    handlers[method as keyof HeadCalls](params as never);
  await listen({ host: '', port: control, secure: true }, token, (link) => serveCalls(link, { answer }).start());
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
