import { getOrInsert, invalid } from '@shoal/base';
import type { Driver } from '@shoal/driver';
import { decodeValue, encodeValue } from '@shoal/task';
import type { IterateOptions } from '../types.ts';
import { Checkpoints, type Origin, type Position } from './checkpoints.ts';

const CHECKPOINTS = new WeakMap<Driver, Checkpoints>();

export interface IterationPorts<Q, R> {
  readonly signal: AbortSignal;
  readonly driver: Driver;
  /** The data that calls see at this moment. */
  version(): Omit<Origin, 'initial'>;
  run(state: Q): Promise<R>;
  say(text: string): void;
}

/** Keeps `position` up to date as it goes. */
export async function iterate<Q, R>(
  position: Position<Q>,
  options: IterateOptions<Q, R>,
  ports: IterationPorts<Q, R>,
): Promise<Q> {
  const { checkpoint: key } = options;
  const { driver, signal, say } = ports;
  if (key === undefined) return runRounds(position, options, ports);
  const origin = { ...ports.version(), initial: encodeValue(options.initial, 'the initial state') };
  // An `update` that changed `initial` in place would make a second attempt look like another iteration.
  position.state = decodeValue(origin.initial, 'the initial state') as Q;
  const checkpoint = getOrInsert(CHECKPOINTS, driver, () => new Checkpoints(driver)).claim<Q>(key, origin);
  let reloaded = false;
  // A state that has seen two versions of the data belongs to neither.
  const save = async (): Promise<void> => {
    if (ports.version().reloads === origin.reloads) return checkpoint.save(position);
    if (!reloaded) say(`"${key}" is saved no further, because the data was reloaded`);
    reloaded = true;
  };
  // An `update` may go on long after an abort, and must not keep the key from a new attempt.
  signal.addEventListener('abort', checkpoint.release);
  try {
    const saved = await checkpoint.read();
    Object.assign(position, saved.position);
    if (saved.position) say(`resuming "${key}" at round ${position.round}`);
    if (saved.refusal) say(`not resuming "${key}": ${saved.refusal}`);
    const state = await runRounds(position, options, ports, save);
    signal.throwIfAborted();
    checkpoint.finish();
    return state;
  } finally {
    signal.removeEventListener('abort', checkpoint.release);
    if (!signal.aborted) checkpoint.release();
  }
}

async function runRounds<Q, R>(
  position: Position<Q>,
  options: IterateOptions<Q, R>,
  { signal, run }: IterationPorts<Q, R>,
  save?: () => Promise<void>,
): Promise<Q> {
  for (;;) {
    const step = await options.update(position.state, await run(position.state), position.round);
    if (typeof step?.done !== 'boolean' || !('state' in step)) {
      throw invalid('the result of update', '{ state, done }, where done is a boolean', step);
    }
    signal.throwIfAborted();
    position.round++;
    position.state = step.state;
    if (step.done) return step.state;
    if (save) await save();
  }
}
