import { checkOptionNames, interruptible, invalid, listNames } from '@shoal/base';
import { signaturesOf, type TaskDefinition } from '@shoal/task';
import type { DriverCore } from './core.ts';
import type { EvaluatorHandle } from './evaluators/evaluator-handle.ts';
import { ALLOCATE_OPTIONS, checkRequest } from './evaluators/pool.ts';
import { GroupHandle } from './groups/group-handle.ts';
import type { Continuity } from './restart/continuity.ts';
import type { SpawnOptions } from './types.ts';

/** A call of `spawn` whose tasks have been submitted. */
export interface Spawned {
  readonly name: string;
  readonly group: number;
  readonly evaluators: readonly EvaluatorHandle[];
  /** By rank. */
  readonly results: readonly Promise<unknown>[];
}

export async function spawn(
  core: DriverCore,
  task: TaskDefinition<unknown, unknown>,
  options: SpawnOptions<unknown, unknown>,
): Promise<unknown[]> {
  checkOptionNames(options, [...ALLOCATE_OPTIONS, 'operators', 'input', 'onMessage']);
  const { operators = {}, input, signal, timeoutMs } = options;
  if (input !== undefined && typeof input !== 'function') throw invalid('input', 'a function of the rank', input);
  signaturesOf(operators);
  const startedAt = performance.now();
  const spawned = await (core.continuity ? startOrAdopt : start)(core, task, options);
  let results: unknown[];
  try {
    const remainingMs =
      timeoutMs === undefined ? undefined : Math.max(0, Math.round(startedAt + timeoutMs - performance.now()));
    const describeWait = (): string =>
      `waiting for ${listNames(spawned.evaluators.flatMap(({ task }) => task?.id ?? []))}`;
    results = await interruptible(Promise.all(spawned.results), { signal, timeoutMs: remainingMs }, describeWait);
  } finally {
    await release(core, spawned);
  }
  for (const evaluator of spawned.evaluators) evaluator.requireServicesStopped();
  return results;
}

/** Closes what a call of `spawn` has started. */
export async function release(core: DriverCore, spawned: Spawned): Promise<void> {
  await Promise.all(
    spawned.evaluators.map((evaluator) => evaluator.shutDown('its spawn has failed', core.settings.graceMs, true)),
  );
  for (const evaluator of spawned.evaluators) core.pool.unreported.delete(evaluator);
  core.registry.remove(spawned.group);
  core.continuity?.spawns.remove(spawned);
}

/** The group is named after the task, and each task after the group and its rank: `train`, `train-0`, `train-1`. */
async function start(
  core: DriverCore,
  task: TaskDefinition<unknown, unknown>,
  options: SpawnOptions<unknown, unknown>,
): Promise<Spawned> {
  const { operators = {}, input, onMessage, ...request } = options;
  const evaluators = await core.pool.allocate(request);
  const spawned = {
    name: freeName(core, task?.name || 'spawn'),
    group: 0,
    evaluators,
    results: [] as Promise<unknown>[],
  };
  const { name, results } = spawned;
  try {
    spawned.group = core.registry.declare(name, { size: request.count, operators });
    const groups = [new GroupHandle(core.registry, spawned.group, name)];
    for (const [rank, evaluator] of evaluators.entries()) {
      const hear = onMessage && ((message: unknown): void => onMessage(message, rank));
      const id = `${name}-${rank}`;
      results.push(evaluator.submit(task, { id, groups, input: input?.(rank), onMessage: hear }).result);
    }
    return spawned;
  } catch (error) {
    await release(core, spawned);
    throw error;
  }
}

/** If an earlier driver died in the very same call, its tasks are taken over. */
async function startOrAdopt(
  core: DriverCore,
  task: TaskDefinition<unknown, unknown>,
  options: SpawnOptions<unknown, unknown>,
): Promise<Spawned> {
  const { spawns } = core.continuity as Continuity;
  const { count } = checkRequest(options);
  const inputs = Array.from({ length: count }, (_, rank) => options.input?.(rank));
  const fingerprint = spawns.fingerprint([task, count, signaturesOf(options.operators ?? {})], inputs);
  const adopted = spawns.adopt(fingerprint, options.onMessage);
  if (adopted) return adopted;
  const spawned = await start(core, task, { ...options, input: (rank) => inputs[rank] });
  spawns.add(fingerprint, spawned);
  return spawned;
}

function freeName({ registry, tasks }: DriverCore, wanted: string): string {
  const isTaken = (name: string): boolean => registry.has(name) || tasks.ids().some((id) => id.startsWith(`${name}-`));
  let name = wanted;
  for (let number = 2; isTaken(name); number++) name = `${wanted}#${number}`;
  return name;
}
