import { checkDuration, checkOptionNames, invalid } from './arguments.ts';
import { messageOf, ShoalError } from './errors.ts';
import { afterPauses } from './pauses.ts';

/** Ways to give up a call. Giving up a collective call breaks its group. */
export interface CallOptions {
  /** When it aborts, the call rejects with ABORTED. */
  signal?: AbortSignal;
  /** Default: the group's, or none. */
  timeoutMs?: number;
}

const waitsBySignal = new WeakMap<AbortSignal, Set<() => void>>();

export const CALL_OPTIONS: readonly string[] = ['signal', 'timeoutMs'];

/** Throws for options that make no sense. `names` are all that the call takes. */
export function checkCallOptions(options: CallOptions, names = CALL_OPTIONS): void {
  checkOptionNames(options, names);
  const { signal, timeoutMs } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw invalid('signal', 'an AbortSignal', signal);
  checkDuration('timeoutMs', timeoutMs);
}

export function abortError({ reason }: AbortSignal): ShoalError {
  return new ShoalError('ABORTED', `aborted: ${messageOf(reason)}`, { cause: reason });
}

/**
 * Calls `interrupt` when the signal aborts or the time is up, unless the returned function is called first.
 * Any number of waits may share a signal: they share one listener on it.
 */
export function watchCall(
  { signal, timeoutMs }: CallOptions,
  describeWait: () => string,
  interrupt: (error: ShoalError) => void,
): () => void {
  const onAbort = (): void => interrupt(abortError(signal as AbortSignal));
  const onTimeout = (): void =>
    interrupt(new ShoalError('TIMEOUT', `timed out after ${timeoutMs} ms ${describeWait()}`));
  let cancelExtension: (() => void) | undefined;
  const runOut = (afterMs: number): void => {
    cancelExtension = afterPauses(afterMs, onTimeout);
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(runOut, timeoutMs, timeoutMs);
  if (signal) addWait(signal, onAbort);
  return () => {
    clearTimeout(timer);
    cancelExtension?.();
    if (signal) removeWait(signal, onAbort);
  };
}

/** `work`, unless the call is aborted or timed out first. */
export async function interruptible<T>(work: Promise<T>, options: CallOptions, describeWait: () => string): Promise<T> {
  let stop = (): void => {};
  const interrupted = new Promise<never>((_, reject) => {
    if (options.signal?.aborted) reject(abortError(options.signal));
    else stop = watchCall(options, describeWait, reject);
  });
  try {
    return await Promise.race([interrupted, work]);
  } finally {
    stop();
  }
}

function addWait(signal: AbortSignal, onAbort: () => void): void {
  const waits = waitsBySignal.get(signal) ?? new Set();
  if (waits.size === 0) {
    waitsBySignal.set(signal, waits);
    signal.addEventListener('abort', interruptWaits);
  }
  waits.add(onAbort);
}

/** Node keeps a signal from `AbortSignal.any` or `timeout` alive for as long as it has a listener. */
function removeWait(signal: AbortSignal, onAbort: () => void): void {
  const waits = waitsBySignal.get(signal);
  if (waits?.delete(onAbort) && waits.size === 0) signal.removeEventListener('abort', interruptWaits);
}

function interruptWaits(this: AbortSignal): void {
  for (const onAbort of waitsBySignal.get(this) ?? []) onAbort();
}
