import { type Deferred, deferred, getOrInsert, heedPauses, listNames } from '@shoal/base';
import { isInspected, type PauseMessage } from '@shoal/task';
import type { Logger } from '../options.ts';
import type { TaskEvaluator, TaskHandle } from '../tasks/task-handle.ts';

const REMEMBERED_IDS = 1000;

/** The task that `inspectTask` names, as the driver sees it. It tells the job's timeouts of that task's pauses. */
export class InspectedTask {
  private readonly stopHeeding = heedPauses(() => this.unpausedMs());
  private readonly otherIds = new Set<string>();
  /** By evaluator: each of several data sets has a task that fits. */
  private readonly answers = new Map<string, Deferred<number>>();
  private endedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly id: string,
    private readonly evaluators: () => readonly TaskEvaluator[],
    private readonly logger: Logger,
  ) {}

  runsOn({ task }: TaskEvaluator): boolean {
    return isInspected(task?.id, this.id);
  }

  /** A `PauseGauge`. A task that has ended may have been paused until its last line. */
  async unpausedMs(): Promise<number> {
    const inspected = this.evaluators().filter((evaluator) => this.runsOn(evaluator));
    const answers = await Promise.all(inspected.map((evaluator) => this.ask(evaluator)));
    return Math.min(performance.now() - this.endedAt, ...answers);
  }

  hear(evaluator: TaskEvaluator, message: PauseMessage): void {
    if (message.type === 'unpaused') this.settle(evaluator.id, message.forMs);
    else void this.unpausedMs().then((forMs) => evaluator.failure || evaluator.tell({ type: 'unpaused', forMs }));
  }

  taskEnded({ id, evaluator }: TaskHandle): void {
    if (isInspected(id, this.id)) {
      this.endedAt = performance.now();
      this.settle(evaluator.id, 0);
    } else if (this.otherIds.size < REMEMBERED_IDS) this.otherIds.add(id);
  }

  /** For when every task has ended. */
  close(): void {
    this.stopHeeding();
    if (Number.isFinite(this.endedAt)) return;
    const others = this.otherIds.size > 0 ? `: the job ran ${listNames([...this.otherIds])}` : '';
    this.logger.warn(`there was no task ${this.id} to inspect${others}`);
  }

  private ask(evaluator: TaskEvaluator): Promise<number> {
    if (!this.answers.has(evaluator.id)) evaluator.tell({ type: 'askUnpaused' });
    return getOrInsert(this.answers, evaluator.id, () => deferred<number>()).promise;
  }

  private settle(evaluatorId: string, unpausedMs: number): void {
    this.answers.get(evaluatorId)?.resolve(unpausedMs);
    this.answers.delete(evaluatorId);
  }
}
