/** A debugger may pause a task for any time. A timeout then starts again from the end of the pause. */
import { globalState } from './global-state.ts';

/** Resolves once the inspected task is not paused, with how long ago its last pause ended. */
export type PauseGauge = () => Promise<number>;

const gauges = globalState('pauseGauges', () => new Set<PauseGauge>());

/** From now on this thread's timeouts heed `gauge`, until the returned function is called. */
export function heedPauses(gauge: PauseGauge): () => void {
  gauges.add(gauge);
  return () => void gauges.delete(gauge);
}

/**
 * For a timer of `timeoutMs` that has run out. Calls `onTimeout` at once, or in a job with an inspected task once that
 * has run for so long without a pause. Returns a function that cancels it.
 */
export function afterPauses(timeoutMs: number, onTimeout: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  let isCancelled = false;
  const check = async (): Promise<void> => {
    const unpausedMs = Math.min(...(await Promise.all([...gauges].map((gauge) => gauge()))));
    if (isCancelled) return;
    if (unpausedMs >= timeoutMs) onTimeout();
    else timer = setTimeout(check, timeoutMs - unpausedMs);
  };
  if (gauges.size === 0) onTimeout();
  else void check();
  return () => {
    isCancelled = true;
    clearTimeout(timer);
  };
}
