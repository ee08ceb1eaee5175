import { interruptible, invalid, listNames, signaturesOf, type TaskDefinition } from '@shoal/task';
import { DEFAULT_GRACE_MS, type DriverCore } from './core.ts';
import { GroupHandle } from './groups/group-handle.ts';
import type { SpawnOptions } from './types.ts';

/** The group is named after the task, and each task after the group and its rank: `train`, `train-0`, `train-1`. */
export async function spawn(
  core: DriverCore,
  task: TaskDefinition<unknown, unknown>,
  options: SpawnOptions<unknown, unknown>,
): Promise<unknown[]> {
  const { count, operators = {}, input, onMessage, signal, timeoutMs } = options ?? {};
  if (input !== undefined && typeof input !== 'function') throw invalid('input', 'a function of the rank', input);
  signaturesOf(operators);
  const startedAt = performance.now();
  const evaluators = await core.pool.allocate(options);
  let group: GroupHandle | undefined;
  try {
    const name = freeName(core, task?.name);
    group = new GroupHandle(core.registry, core.registry.declare(name, { size: count, operators }), name);
    const groups = [group];
    const results = evaluators.map((evaluator, rank) => {
      const hear = onMessage && ((message: unknown): void => onMessage(message, rank));
      return evaluator.submit(task, { id: `${name}-${rank}`, groups, input: input?.(rank), onMessage: hear }).result;
    });
    const remainingMs =
      timeoutMs === undefined ? undefined : Math.max(0, Math.round(startedAt + timeoutMs - performance.now()));
    const describeWait = (): string => `waiting for ${listNames(evaluators.flatMap(({ task }) => task?.id ?? []))}`;
    return await interruptible(Promise.all(results), { signal, timeoutMs: remainingMs }, describeWait);
  } finally {
    await Promise.all(
      evaluators.map((evaluator) => evaluator.shutDown('its spawn has failed', DEFAULT_GRACE_MS, true)),
    );
    group?.remove();
  }
}

function freeName({ registry, tasks }: DriverCore, wanted = 'spawn'): string {
  const isTaken = (name: string): boolean => registry.has(name) || tasks.ids().some((id) => id.startsWith(`${name}-`));
  let name = wanted;
  for (let number = 2; isTaken(name); number++) name = `${wanted}#${number}`;
  return name;
}
