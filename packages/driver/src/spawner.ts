import { checkCallOptions, checkInteger, interruptible, invalid, listNames, type ShoalError } from '@shoal/base';
import type { Roster } from '@shoal/registry';
import { encodeValue, signaturesOf, type TaskDefinition } from '@shoal/task';
import type { EvaluatorHandle } from './evaluators/evaluator-handle.ts';
import { ALLOCATE_OPTIONS, checkRequest } from './evaluators/request.ts';
import type { SavedSpawns } from './restart/saved-spawns.ts';
import { Spawned, type SpawnParts, type SpawnPlan } from './spawned.ts';
import type { SpawnOptions } from './types.ts';

type Task = TaskDefinition<unknown, unknown>;
type Options = SpawnOptions<unknown, unknown>;

/** Runs the calls of `driver.spawn`. */
export class Spawner {
  constructor(
    private readonly parts: SpawnParts,
    private readonly saved: SavedSpawns | undefined,
  ) {}

  async spawn(task: Task, options: Options): Promise<unknown[]> {
    checkCallOptions(options, [...ALLOCATE_OPTIONS, 'operators', 'input', 'onMessage', 'retries']);
    const { operators = {}, input, signal, timeoutMs, retries = 0, onMessage } = options;
    if (input !== undefined && typeof input !== 'function') throw invalid('input', 'a function of the rank', input);
    checkInteger('retries', retries, 0);
    signaturesOf(operators);
    const startedAt = performance.now();
    const remainingMs = (): number | undefined =>
      timeoutMs && Math.max(0, Math.round(startedAt + timeoutMs - performance.now()));
    const inputOf = inputsFrom(input, retries > 0 || this.saved !== undefined);
    const plan: SpawnPlan = { task, request: checkRequest(options), inputOf, onMessage };
    const fingerprint = this.saved?.fingerprint(plan, [signaturesOf(operators), ...(retries > 0 ? [retries] : [])]);
    const spawned =
      this.saved?.adopt(fingerprint as string, onMessage) ??
      (await this.start(plan, options, await this.allocate(plan, options, remainingMs), fingerprint));
    const describeWait = (): string => `waiting for ${listNames(spawned.describeWait())}`;
    let results: unknown[];
    try {
      results = await interruptible(spawned.finish(plan), { signal, timeoutMs: remainingMs() }, describeWait);
    } finally {
      await spawned.release();
      this.saved?.remove(spawned);
    }
    for (const evaluator of spawned.evaluators) evaluator.requireServicesStopped();
    return results;
  }

  /** An evaluator that dies while it starts is a loss like any other. */
  private async allocate(
    { request }: SpawnPlan,
    { signal, timeoutMs, retries = 0 }: Options,
    remainingMs: () => number | undefined,
  ): Promise<EvaluatorHandle[]> {
    const { pool, settings } = this.parts;
    for (let losses = 0; ; losses++) {
      try {
        return await pool.allocate({ ...request, signal, timeoutMs: losses > 0 ? remainingMs() : timeoutMs });
      } catch (error) {
        if (losses === retries || (error as ShoalError).code !== 'EVALUATOR_FAILED') throw error;
        settings.logger.warn(`spawn allocates again: ${(error as ShoalError).message}`);
      }
    }
  }

  /** The group is named after the task. */
  private async start(
    plan: SpawnPlan,
    { operators = {}, retries }: Options,
    evaluators: EvaluatorHandle[],
    fingerprint: string | undefined,
  ): Promise<Spawned> {
    const { registry } = this.parts;
    let spawned: Spawned | undefined;
    try {
      const name = this.freeName(plan.task?.name || 'spawn');
      const group = registry.declare(name, { size: evaluators.length, operators }, retries || undefined);
      spawned = new Spawned(this.parts, registry.roster(group) as Roster, evaluators);
      spawned.submit(plan);
      this.saved?.add(fingerprint as string, spawned);
      return spawned;
    } catch (error) {
      await (spawned?.release() ?? Promise.all(evaluators.map((evaluator) => evaluator.close())));
      throw error;
    }
  }

  private freeName(wanted: string): string {
    const { registry, tasks } = this.parts;
    const isTaken = (name: string): boolean =>
      registry.has(name) || tasks.ids().some((id) => id.startsWith(`${name}-`));
    let name = wanted;
    for (let number = 2; isTaken(name); number++) name = `${wanted}#${number}`;
    return name;
  }
}

/** With `keep`, `input` is called once for each rank, and later changes to what it returned do not show. */
function inputsFrom(input: Options['input'], keep: boolean): SpawnPlan['inputOf'] {
  const kept: Uint8Array[] = [];
  return (rank, taskId) => {
    const bytes = kept[rank] ?? encodeValue(input?.(rank), `the input of ${taskId}`);
    if (keep) kept[rank] = bytes;
    return bytes;
  };
}
