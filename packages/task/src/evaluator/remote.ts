import { writeSync } from 'node:fs';
import { messageOf, tryCall } from '@shoal/base';
import { dial, greet, type Link, ReconnectingLink, socketBeside } from '@shoal/wire';
import { Router } from '../groups/router.ts';
import { PeerNetwork, type PeerNetworkOptions } from '../transport/peer-network.ts';
import { scavengeResults } from '../values/allocate.ts';
import { Evaluator } from './evaluator.ts';
import { onEviction } from './eviction.ts';
import { labelOutput } from './output.ts';
import { type AgentNotice, type EvaluatorBoot, type EvaluatorGreeting, EXIT_CODES } from './protocol.ts';
import { onStepMarker } from './step-marker.ts';

/** Where the thread that holds the lifeline passes on the agent's notices. A move is answered with its attempt. */
export interface NoticePort {
  on(event: 'message', listener: (notice: AgentNotice) => void): unknown;
  postMessage(attemptOrStepMarker: number | SharedArrayBuffer): void;
}

/** Makes this process, or this worker thread, an evaluator. It exits when the driver closes it or stays away. */
export async function serveDriver(
  boot: EvaluatorBoot,
  notices: NoticePort,
  thread?: PeerNetworkOptions['thread'],
  beforeExit?: () => Promise<void>,
): Promise<void> {
  const { id, host, machine, location, token, livenessTimeoutMs } = boot;
  let { driver } = boot;
  const setLabel = labelOutput(id);
  scavengeResults();
  const router = new Router();
  let exiting = false;
  const giveUp = (error: unknown): void => {
    exiting = true;
    // The agent quotes the process's own stderr in its report of the exit.
    tryCall(() => writeSync(2, `${id} has no driver: ${messageOf(error)}\n`));
    process.exit(EXIT_CODES.noDriver);
  };
  const network = new PeerNetwork({
    evaluatorId: id,
    machine,
    needsPort: boot.needsPort,
    ports: boot.ports,
    plaintext: boot.plaintext,
    token,
    driver,
    thread,
    livenessTimeoutMs,
    sink: router,
    tuning: boot.tuning,
    onLinkLost: (evaluatorId, { message }) => evaluator.linkLost(evaluatorId, message),
    onLinkSilent: (evaluatorId) => evaluator.send({ type: 'probe', evaluatorId, step: 'ask' }),
  });
  const evaluator = new Evaluator(boot, {
    router,
    network,
    taskChanged: (taskId) => setLabel(taskId ?? id),
    linkDropped: () => uplink.reconnect(),
    dismissed: giveUp,
    async exit(code): Promise<void> {
      exiting = true;
      if (beforeExit) await beforeExit();
      process.exit(code);
    },
  });
  const dialDriver = (connectTimeoutMs: number, signal?: AbortSignal): Promise<Link> =>
    dial(socketBeside(driver, token) ?? driver, token, { connectTimeoutMs, signal });
  let greeting: EvaluatorGreeting;
  const uplink = new ReconnectingLink({
    connect: (signal) => dialDriver(livenessTimeoutMs / 4, signal),
    giveUpAfterMs: boot.reconnectTimeoutMs,
    silenceMs: driver.secure ? livenessTimeoutMs / 4 : undefined,
    giveUp,
    adopt(link: Link): void {
      greet(link, greeting);
      evaluator.attach(link);
    },
  });

  onStepMarker((memory) => notices.postMessage(memory));
  onEviction(() => evaluator.evict());
  process.on('uncaughtException', (error) => {
    // What waits for a child process fails when `beforeExit` kills that.
    if (exiting) return;
    exiting = true;
    evaluator.crash(error);
    process.exit(1);
  });
  process.on('exit', (code) => {
    if (!exiting) evaluator.exitCalled(code);
    evaluator.exiting();
  });
  try {
    const link = await dialDriver(livenessTimeoutMs);
    const reach = await network.listen(link.localHost ?? driver.host);
    greeting = { id, host, pid: process.pid, contact: { evaluatorId: id, host, machine, location, ...reach } };
    uplink.hold(link);
  } catch (error) {
    giveUp(error);
  }
  notices.on('message', (notice) => {
    if ('evict' in notice) {
      evaluator.evict(notice.evict.drainMs);
      return;
    }
    notices.postMessage(notice.move.attempt);
    driver = notice.move.driver;
    uplink.reconnect();
  });
}
