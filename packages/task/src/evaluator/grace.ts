export const DEFAULT_GRACE_MS = 5000;
/** For the kills that follow a grace time, and for word of them to arrive. */
const KILL_MARGIN_MS = 5000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** How long a driver may take to close its job: the tasks and then the services each get `graceMs`. */
export function closingTimeMs(graceMs: number): number {
  return Math.min(2 * graceMs + KILL_MARGIN_MS, MAX_TIMER_MS);
}

/** How long a driver may take to answer an interrupt, which it cannot hear while it computes. */
export function interruptTimeMs(graceMs: number): number {
  return Math.max(graceMs, KILL_MARGIN_MS);
}
