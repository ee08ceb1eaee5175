import { checkName, invalid } from '@shoal/task';
import { ShoalError } from '@shoal/wire';
import type { DriverStore } from '../types.ts';
import type { IterateOptions } from './types.ts';

/** Where an iteration stands: `round` is the next to run. */
export interface Standing<Q> {
  round: number;
  state: Q;
  done: boolean;
}

interface KeyUse {
  busy: boolean;
  finished: number;
}

/** How this driver has used each key. A restarted one runs `main` from the top, and so counts the same way. */
const usesByStore = new WeakMap<DriverStore, Map<string, KeyUse>>();

export interface IterationPorts<Q, R> {
  readonly store: DriverStore;
  readonly signal: AbortSignal;
  run(state: Q): Promise<R>;
  resumed(): void;
}

/** Keeps `standing` up to date as it goes. */
export async function iterate<Q, R>(
  standing: Standing<Q>,
  options: IterateOptions<Q, R>,
  { store, signal, run, resumed }: IterationPorts<Q, R>,
): Promise<Q> {
  const { checkpoint } = options;
  const use = checkpoint === undefined ? undefined : claim(store, checkpoint);
  // A second iteration under a key must not be handed the first one's result.
  const key = use?.finished ? `${checkpoint}#${use.finished + 1}` : checkpoint;
  // An `update` may go on long after an abort, and must not keep the key from a new attempt.
  const release = (): void => {
    if (use) use.busy = false;
  };
  signal.addEventListener('abort', release);
  try {
    const saved = key === undefined ? undefined : await store.get(key);
    if (saved !== undefined) {
      Object.assign(standing, checkSaved(key as string, saved));
      resumed();
    }
    while (!standing.done) {
      const step = await options.update(standing.state, await run(standing.state), standing.round);
      if (typeof step?.done !== 'boolean' || !('state' in step)) {
        throw invalid('the result of update', '{ state, done }, where done is a boolean', step);
      }
      signal.throwIfAborted();
      Object.assign(standing, { round: standing.round + 1, state: step.state, done: step.done });
      if (key !== undefined) await store.set(key, standing);
    }
    signal.throwIfAborted();
    if (use) use.finished++;
    return standing.state;
  } finally {
    signal.removeEventListener('abort', release);
    if (!signal.aborted) release();
  }
}

function claim(store: DriverStore, key: string): KeyUse {
  checkName('checkpoint', key);
  const uses = usesByStore.get(store) ?? new Map<string, KeyUse>();
  usesByStore.set(store, uses);
  const use = uses.get(key) ?? { busy: false, finished: 0 };
  uses.set(key, use);
  if (use.busy) throw new ShoalError('INVALID_ARGUMENT', `another iteration is using the checkpoint "${key}"`);
  use.busy = true;
  return use;
}

function checkSaved(key: string, saved: unknown): unknown {
  const { round, done } = (saved ?? {}) as Partial<Standing<unknown>>;
  if (Number.isInteger(round) && typeof done === 'boolean') return saved;
  throw invalid(`the store's value for "${key}"`, 'a checkpoint or unset', saved);
}
