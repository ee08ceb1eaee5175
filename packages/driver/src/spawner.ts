import { checkOptionNames, interruptible, invalid, listNames } from '@shoal/base';
import { signaturesOf, type TaskDefinition } from '@shoal/task';
import type { EvaluatorPool } from './evaluators/pool.ts';
import { ALLOCATE_OPTIONS, checkRequest } from './evaluators/request.ts';
import { GroupHandle, type Registry } from './groups/registry.ts';
import type { SavedSpawns } from './restart/saved-spawns.ts';
import { releaseSpawned, type Spawned } from './spawned.ts';
import type { TaskBoard } from './tasks/task-board.ts';
import type { SpawnOptions } from './types.ts';

type Task = TaskDefinition<unknown, unknown>;
type Options = SpawnOptions<unknown, unknown>;

/** Runs the calls of `driver.spawn`. */
export class Spawner {
  constructor(
    private readonly registry: Registry,
    private readonly tasks: TaskBoard,
    private readonly pool: EvaluatorPool,
    private readonly saved: SavedSpawns | undefined,
  ) {}

  async spawn(task: Task, options: Options): Promise<unknown[]> {
    checkOptionNames(options, [...ALLOCATE_OPTIONS, 'operators', 'input', 'onMessage']);
    const { operators = {}, input, signal, timeoutMs } = options;
    if (input !== undefined && typeof input !== 'function') throw invalid('input', 'a function of the rank', input);
    signaturesOf(operators);
    const startedAt = performance.now();
    const spawned = await (this.saved ? this.adoptOrStart(this.saved, task, options) : this.start(task, options));
    const remainingMs = timeoutMs && Math.max(0, Math.round(startedAt + timeoutMs - performance.now()));
    const describeWait = (): string =>
      `waiting for ${listNames(spawned.evaluators.flatMap(({ task }) => task?.id ?? []))}`;
    let results: unknown[];
    try {
      results = await interruptible(Promise.all(spawned.results), { signal, timeoutMs: remainingMs }, describeWait);
    } finally {
      await releaseSpawned(spawned, this.registry);
      this.saved?.remove(spawned);
    }
    for (const evaluator of spawned.evaluators) evaluator.requireServicesStopped();
    return results;
  }

  /** The group is named after the task, and each task after the group and its rank: `train`, `train-0`, `train-1`. */
  private async start(task: Task, { operators = {}, input, onMessage, ...request }: Options): Promise<Spawned> {
    const evaluators = await this.pool.allocate(request);
    const name = this.freeName(task?.name || 'spawn');
    const spawned = { name, group: 0, evaluators, results: [] as Promise<unknown>[] };
    try {
      spawned.group = this.registry.declare(name, { size: request.count, operators });
      const groups = [new GroupHandle(this.registry, spawned.group, name)];
      for (const [rank, evaluator] of evaluators.entries()) {
        const hear = onMessage && ((message: unknown): void => onMessage(message, rank));
        const id = `${name}-${rank}`;
        spawned.results.push(evaluator.submit(task, { id, groups, input: input?.(rank), onMessage: hear }).result);
      }
      return spawned;
    } catch (error) {
      await releaseSpawned(spawned, this.registry);
      throw error;
    }
  }

  /** If an earlier driver died in the very same call, its tasks are taken over. */
  private async adoptOrStart(saved: SavedSpawns, task: Task, options: Options): Promise<Spawned> {
    const { count } = checkRequest(options);
    const inputs = Array.from({ length: count }, (_, rank) => options.input?.(rank));
    const fingerprint = saved.fingerprint([task, count, signaturesOf(options.operators ?? {})], inputs);
    const adopted = saved.adopt(fingerprint, options.onMessage);
    if (adopted) return adopted;
    const spawned = await this.start(task, { ...options, input: (rank) => inputs[rank] });
    saved.add(fingerprint, spawned);
    return spawned;
  }

  private freeName(wanted: string): string {
    const isTaken = (name: string): boolean =>
      this.registry.has(name) || this.tasks.ids().some((id) => id.startsWith(`${name}-`));
    let name = wanted;
    for (let number = 2; isTaken(name); number++) name = `${wanted}#${number}`;
    return name;
  }
}
