import { messageOf, ShoalError } from '@shoal/base';
import type { Roster } from '@shoal/registry';
import { GroupHandle } from '@shoal/registry';
import type { Fault, TaskAddress } from '@shoal/task';
import type { EvaluatorHandle } from './evaluators/evaluator-handle.ts';
import type { DriverParts } from './parts.ts';
import type { EvaluatorRequest } from './types.ts';

export type SpawnParts = Pick<DriverParts, 'settings' | 'lifecycle' | 'events' | 'registry' | 'tasks' | 'pool'>;

/** What a call of `spawn` says. A restarted driver has it only once the job has repeated the call. */
export interface SpawnPlan {
  readonly task: TaskAddress;
  readonly request: EvaluatorRequest;
  /** Encoded, and the same each time. */
  inputOf(rank: number, taskId: string): Uint8Array;
  readonly onMessage: ((message: unknown, rank: number) => void) | undefined;
}

/**
 * A call of `spawn`, from its first submissions to its release. With retries it makes attempts: a loss ends every
 * task, the dead evaluators are replaced, and the tasks are submitted again to the same group, in a new epoch.
 */
export class Spawned {
  /** Of the latest attempt, by rank. */
  results: readonly Promise<unknown>[] = [];
  /** Hears of each new attempt, and of each new evaluator. */
  onChange: (() => void) | undefined;
  /** Undefined after a loss. */
  private outcome: Promise<unknown[] | undefined> = Promise.resolve(undefined);
  private recovery: Promise<void> | undefined;
  private readonly released = new AbortController();

  /** `members` are by rank. One that died under an earlier driver is undefined. */
  constructor(
    private readonly parts: SpawnParts,
    private readonly roster: Roster,
    readonly members: (EvaluatorHandle | undefined)[],
  ) {}

  get group(): number {
    return this.roster.declaration.spec.id;
  }

  get evaluators(): EvaluatorHandle[] {
    return this.members.filter((evaluator) => evaluator !== undefined);
  }

  get isRecovering(): boolean {
    return this.roster.healing.loss !== undefined;
  }

  /** Its evaluators are being closed, by this driver or an earlier one. */
  get isReleased(): boolean {
    return this.evaluators.length > 0 && this.evaluators.every(({ phase }) => phase !== 'allocated');
  }

  /** Each task is named after the group and its rank: `train-0`, `train-1`. */
  submit({ task, inputOf, onMessage }: SpawnPlan): void {
    const { registry, tasks } = this.parts;
    const { name } = this.roster.declaration.spec;
    const groups = [new GroupHandle(registry, this.group, name)];
    const results = this.evaluators.map((evaluator, rank) => {
      const hear = onMessage && ((message: unknown): void => onMessage(message, rank));
      const id = `${name}-${rank}`;
      return tasks.submit(evaluator, task, { id, groups, onMessage: hear }, inputOf(rank, id)).result;
    });
    this.follow(results);
    this.onChange?.();
  }

  /** Takes `results` for the current attempt's. A loss is noted in the turn in which it happens, so that it is saved. */
  follow(results: readonly Promise<unknown>[]): void {
    this.results = results;
    if (this.isRecovering) return;
    this.outcome = Promise.all(results).catch((error: ShoalError) => {
      const loss = this.lossBehind(error);
      if (!loss) throw error;
      this.lose(loss);
      this.stopTasks(loss);
      return undefined;
    });
    this.outcome.catch(() => {});
  }

  /** Resolves with the results of the first attempt that has no loss. */
  async finish(plan: SpawnPlan): Promise<unknown[]> {
    for (;;) {
      const results = await this.outcome;
      if (results) return results;
      this.recovery = this.recover(plan);
      // For a while there may be no task that would keep the job from ending.
      this.parts.lifecycle.hold(this.recovery);
      await this.recovery;
    }
  }

  describeWait(): string[] {
    const taskIds = this.evaluators.flatMap(({ task }) => task?.id ?? []);
    return this.isRecovering && taskIds.length === 0 ? ['evaluators to replace the lost ones'] : taskIds;
  }

  /** Closes the evaluators, which frees their checkpoints. */
  async release(): Promise<void> {
    const close = (): Promise<unknown> =>
      Promise.all(this.evaluators.map((evaluator) => evaluator.shutDown('its spawn has failed', true)));
    this.released.abort();
    await Promise.all([close(), this.isRecovering && this.recovery?.then(close, close)]);
    this.parts.registry.remove(this.group);
  }

  /** Goes by what the driver has seen for itself, since a task may wrap the error of a call in one of its own. */
  private lossBehind({ code, message, taskId }: ShoalError): Fault | undefined {
    const { roster } = this;
    if (!roster.declaration.spec.retries || this.released.signal.aborted || this.parts.lifecycle.closed)
      return undefined;
    const hasDied = code === 'EVALUATOR_FAILED' && this.evaluators.some(({ failure }) => failure);
    if (hasDied) return { code, message, taskId };
    return code === 'TASK_CLOSED' ? undefined : roster.brokenLink;
  }

  private lose(loss: Fault): void {
    this.roster.healing.lose(loss);
    this.parts.settings.logger.warn(`${this.roster.declaration.spec.name}: ${loss.message}`);
  }

  /**
   * Fails every call and aborts every signal. A task is never abandoned, since its code would go on beside the next
   * attempt's: one that does not return has its evaluator killed.
   */
  private stopTasks(loss: Fault): void {
    const fault: Fault = loss.linkBroke ? loss : { ...loss, code: 'MEMBER_FAILED' };
    for (const evaluator of this.evaluators) {
      if (evaluator.task) evaluator.tell({ type: 'failGroups', fault });
      evaluator.task?.stop('its spawn runs again after a loss', evaluator.graceMs, false);
    }
  }

  private async recover(plan: SpawnPlan): Promise<void> {
    const { roster, members } = this;
    const { signal } = this.released;
    await Promise.allSettled(this.results);
    for (;;) {
      signal.throwIfAborted();
      this.countLoss();
      const failure = await this.replaceDead(plan.request);
      signal.throwIfAborted();
      const dead = members.find((evaluator) => !evaluator?.alive);
      if (!failure && !dead) break;
      const message = messageOf(failure ?? dead?.failure ?? `${dead?.id} was killed`);
      this.lose({ code: failure?.code ?? 'EVALUATOR_FAILED', message });
    }
    const line = this.roster.healing.resume(this.livingIds(), Date.now());
    this.parts.settings.logger.warn(`${roster.declaration.spec.name}: ${line}`);
    roster.reopen();
    this.submit(plan);
  }

  private countLoss(): void {
    const { name, retries = 0 } = this.roster.declaration.spec;
    const losses = this.roster.healing.count(this.livingIds());
    const { loss } = this.roster.healing;
    if (!loss || losses <= retries) return;
    const { code, message, taskId } = loss.fault;
    const problem = `${name} has had ${losses} losses with no new checkpoint between them, and retries is ${retries}`;
    throw new ShoalError(code, `${problem}. The last: ${message}`, { group: name, taskId });
  }

  /** Returns the error of an allocation that is worth another try. */
  private async replaceDead(request: EvaluatorRequest): Promise<ShoalError | undefined> {
    const { members } = this;
    const { signal } = this.released;
    const ranks = [...members.keys()].filter((rank) => !members[rank]?.alive);
    if (ranks.length === 0) return undefined;
    // Closing it tells the pool that its death has been dealt with.
    for (const rank of ranks) void members[rank]?.shutDown('it is being replaced', true);
    try {
      const fresh = await this.parts.pool.allocate({ ...request, count: ranks.length, signal });
      for (const [index, rank] of ranks.entries()) members[rank] = fresh[index];
      this.onChange?.();
      return undefined;
    } catch (error) {
      if (error instanceof ShoalError && (error.code === 'EVALUATOR_FAILED' || error.code === 'UNREACHABLE'))
        return error;
      throw error;
    }
  }

  private livingIds(): string[] {
    return this.evaluators.filter(({ alive }) => alive).map(({ id }) => id);
  }
}
