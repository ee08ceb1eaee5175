/** The module hooks, in the thread that `register` starts for them. */
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { createHooks } from '../modules/hooks.ts';
import { type PlainConfigs, Resolver } from '../modules/resolver.ts';

const resolver = new Resolver();
const digests = new Map<string, string | undefined>();
let port: MessagePort;

export function initialize(data: { port: MessagePort; configs: PlainConfigs }): void {
  port = data.port;
  resolver.adoptConfigs(data.configs);
}

function pinned(path: string): string | undefined {
  // Digests are posted before their import starts, so reading them here cannot miss any.
  for (let received = receiveMessageOnPort(port); received; received = receiveMessageOnPort(port)) {
    for (const [file, digest] of received.message) digests.set(file, digest);
  }
  return digests.get(path);
}

export const { resolve, load } = createHooks(resolver, pinned, (path, digest) => port.postMessage([path, digest]));
