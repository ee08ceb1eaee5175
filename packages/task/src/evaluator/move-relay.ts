import type { DriverMove, EvaluatorBoot } from './protocol.ts';

/** An evaluator that has not answered by then is taken to be computing. */
const ANSWER_MS = 100;

interface EvaluatorPort {
  on(event: 'message', listener: (attempt: number) => void): unknown;
  postMessage(move: DriverMove): void;
}

/**
 * For the thread that holds the lifeline. Returns a function that passes a move of the driver on to an evaluator,
 * and that reports to the new driver in its stead if a task keeps the evaluator's own thread busy.
 */
export function relayMoves(boot: EvaluatorBoot, port: EvaluatorPort): (move: DriverMove) => void {
  let latest = boot.attempt ?? 0;
  let timer: NodeJS.Timeout | undefined;
  port.on('message', (attempt) => attempt === latest && clearTimeout(timer));
  const standIn = async ({ driver }: DriverMove): Promise<void> => {
    await (await import('./stand-in.ts')).standIn({ ...boot, driver });
  };
  return (move) => {
    if (move.attempt <= latest) return;
    latest = move.attempt;
    port.postMessage(move);
    clearTimeout(timer);
    // A driver that cannot be reached has died in turn, or will find this evaluator missing.
    timer = setTimeout(() => standIn(move).catch(() => {}), ANSWER_MS);
  };
}
