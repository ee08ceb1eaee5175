import { dial, greet, type Link, messageOf, recordError, redial } from '@shoal/wire';
import { Router } from '../groups/router.ts';
import { PeerNetwork, type PeerNetworkOptions } from '../pipes/peer-network.ts';
import { Evaluator } from './evaluator.ts';
import { labelOutput } from './output.ts';
import type { EvaluatorBoot, EvaluatorGreeting } from './protocol.ts';

/** Makes this process, or this worker thread, an evaluator. It exits when the driver closes it or stays away. */
export async function serveDriver(boot: EvaluatorBoot, thread?: PeerNetworkOptions['thread']): Promise<void> {
  const { id, host, machine, location, token, driver, livenessTimeoutMs: connectTimeoutMs } = boot;
  const setLabel = labelOutput(id);
  const router = new Router();
  const network = new PeerNetwork({
    evaluatorId: id,
    machine,
    token,
    driver,
    thread,
    connectTimeoutMs,
    sink: router,
    segmentBytes: boot.tuning.segmentBytes,
    onLinkLost: (evaluatorId, { message }) => evaluator.send({ type: 'linkLost', evaluatorId, reason: message }),
  });
  const evaluator = new Evaluator(boot, {
    router,
    network,
    taskChanged: (taskId) => setLabel(taskId ?? id),
    linkDropped: () => void redial({ connect, giveUpAfterMs: boot.reconnectTimeoutMs }).then(introduce, giveUp),
    exit: (code) => process.exit(code),
  });
  const connect = (): Promise<Link> => dial(driver, token, { connectTimeoutMs });
  const giveUp = (error: unknown): void => {
    console.error(`${id} has no driver: ${messageOf(error)}`);
    process.exit(1);
  };
  let greeting: EvaluatorGreeting;
  const introduce = (link: Link): void => {
    greet(link, greeting);
    evaluator.attach(link);
  };

  process.on('uncaughtException', (error) => {
    evaluator.send({ type: 'crashed', error: recordError(error) });
    process.exit(1);
  });
  try {
    const link = await connect();
    const reach = await network.listen(link.localHost as string);
    greeting = { id, host, pid: process.pid, contact: { evaluatorId: id, machine, location, ...reach } };
    introduce(link);
  } catch (error) {
    giveUp(error);
  }
}
