import { DEFAULT_GRACE_MS } from './grace.ts';
import type { AgentNotice, EvaluatorBoot } from './protocol.ts';
import { type LongStep, watchSteps } from './step-marker.ts';

/** An evaluator that has not answered by then is taken to be computing. */
const ANSWER_MS = 100;

interface EvaluatorPort {
  on(event: 'message', listener: (message: number | SharedArrayBuffer) => void): unknown;
  on(event: 'exit', listener: () => void): unknown;
  postMessage(notice: AgentNotice): void;
}

/**
 * For the thread that holds the lifeline. Returns a function that passes the agent's notices on to an evaluator.
 * After a move, if a task keeps the evaluator's thread busy, it tells the new driver that the evaluator is alive.
 * It also watches the evaluator's step marker, once there is one.
 */
export function relayNotices(boot: EvaluatorBoot, port: EvaluatorPort): (notice: AgentNotice) => void {
  let latest = boot.attempt ?? 0;
  let timer: NodeJS.Timeout | undefined;
  let { driver } = boot;
  const proxyLiveness = async (step?: () => LongStep | undefined): Promise<void> => {
    await (await import('./liveness-proxy.ts')).proxyLiveness({ ...boot, driver }, step);
  };
  port.on('message', (message) => {
    if (message === latest) clearTimeout(timer);
    if (typeof message === 'number') return;
    port.on('exit', watchSteps(message, boot.graceMs ?? DEFAULT_GRACE_MS, proxyLiveness));
  });
  return (notice) => {
    if ('evict' in notice) {
      port.postMessage(notice);
      return;
    }
    const { move } = notice;
    if (move.attempt <= latest) return;
    latest = move.attempt;
    driver = move.driver;
    port.postMessage(notice);
    clearTimeout(timer);
    // A driver that cannot be reached has died in turn, or will find this evaluator missing.
    timer = setTimeout(() => proxyLiveness().catch(() => {}), ANSWER_MS);
  };
}
