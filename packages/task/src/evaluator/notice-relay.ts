import type { AgentNotice, DriverMove, EvaluatorBoot } from './protocol.ts';

/** An evaluator that has not answered by then is taken to be computing. */
const ANSWER_MS = 100;

interface EvaluatorPort {
  on(event: 'message', listener: (attempt: number) => void): unknown;
  postMessage(notice: AgentNotice): void;
}

/**
 * For the thread that holds the lifeline. Returns a function that passes the agent's notices on to an evaluator.
 * After a move, if a task keeps the evaluator's thread busy, it tells the new driver that the evaluator is alive.
 */
export function relayNotices(boot: EvaluatorBoot, port: EvaluatorPort): (notice: AgentNotice) => void {
  let latest = boot.attempt ?? 0;
  let timer: NodeJS.Timeout | undefined;
  port.on('message', (attempt) => attempt === latest && clearTimeout(timer));
  const proxyLiveness = async ({ driver }: DriverMove): Promise<void> => {
    await (await import('./liveness-proxy.ts')).proxyLiveness({ ...boot, driver });
  };
  return (notice) => {
    if ('evict' in notice) {
      port.postMessage(notice);
      return;
    }
    const { move } = notice;
    if (move.attempt <= latest) return;
    latest = move.attempt;
    port.postMessage(notice);
    clearTimeout(timer);
    // A driver that cannot be reached has died in turn, or will find this evaluator missing.
    timer = setTimeout(() => proxyLiveness(move).catch(() => {}), ANSWER_MS);
  };
}
