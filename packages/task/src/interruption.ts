import { messageOf, ShoalError } from '@shoal/wire';
import { checkDuration, checkOptionNames, invalid } from './arguments.ts';
import type { CallOptions } from './operators/types.ts';

const listenersBySignal = new WeakMap<AbortSignal, Set<() => void>>();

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
  const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, timeoutMs);
  const listeners = signal && listenersOf(signal);
  listeners?.add(onAbort);
  return () => {
    clearTimeout(timer);
    listeners?.delete(onAbort);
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

function listenersOf(signal: AbortSignal): Set<() => void> {
  const known = listenersBySignal.get(signal);
  if (known) return known;
  const listeners = new Set<() => void>();
  listenersBySignal.set(signal, listeners);
  signal.addEventListener('abort', () => {
    for (const listener of listeners) listener();
  });
  return listeners;
}
