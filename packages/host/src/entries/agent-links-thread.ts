import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { JobBoot } from '@shoal/task';
import { awaitGreeting, dismiss, type Link, listen, Session } from '@shoal/wire';
import type { FromAgent, FromLinkThread, ToAgent, ToLinkThread } from '../agent-protocol.ts';

const { token, driver, ports, livenessTimeoutMs } = workerData as JobBoot;
const port = parentPort as MessagePort;
const sessions = new Map<string, Session<FromAgent, ToAgent>>();
const watched = new WeakSet<object>();

function tell(message: FromLinkThread): void {
  port.postMessage(message);
}

port.on('message', (command: ToLinkThread) => {
  const { agent } = command;
  if (command.type === 'send') return sessions.get(agent)?.send(command.message);
  if (command.type === 'drop') {
    sessions.get(agent)?.close();
    sessions.delete(agent);
    return;
  }
  const session = new Session<FromAgent, ToAgent>({
    message: (message) => tell({ type: 'message', agent, message }),
    connection: (connected) => tell({ type: 'connection', agent, connected }),
  });
  sessions.set(agent, session);
});

function accept(link: Link): void {
  awaitGreeting(link, ({ id: agent }) => {
    const session = sessions.get(agent);
    if (!session) return dismiss(link, 'the driver has given this host up');
    if (!watched.has(session)) session.watch(livenessTimeoutMs, () => tell({ type: 'silent', agent }));
    watched.add(session);
    session.attach(link);
  });
}

const listener = await listen({ ...driver, port: 0 }, token, accept, { ports });
tell({ type: 'listening', port: listener.address.port });
