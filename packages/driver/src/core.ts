import { type Deferred, deferred, messageOf } from '@shoal/base';
import { EvaluatorPool } from './evaluators/pool.ts';
import { Events } from './events.ts';
import { Registry } from './groups/registry.ts';
import { StallWatch } from './groups/stall-watch.ts';
import type { Settings } from './options.ts';
import type { Continuity } from './restart/continuity.ts';
import { StatusBoard } from './status/status-board.ts';
import { TaskBoard } from './tasks/task-board.ts';

/** The parts of a driver, and the state of the job as a whole. */
export class DriverCore {
  readonly events = new Events((error) => this.fail(error));
  readonly registry = new Registry((taskId, notice) => this.tasks.tell(taskId, notice));
  readonly tasks: TaskBoard = new TaskBoard(this);
  readonly status: StatusBoard = new StatusBoard(this);
  readonly pool: EvaluatorPool;
  readonly stalls: StallWatch;
  /** Only in a driver that can be restarted. */
  continuity: Continuity | undefined;
  mainReturned = false;
  private closing: Promise<void> | undefined;
  private waiters: { readonly forEvaluators: boolean; readonly done: Deferred<void> }[] = [];
  private checkScheduled = false;

  /** `onFailure` hears of errors that nothing else handles. Without it they are logged. */
  constructor(
    readonly settings: Settings,
    private readonly onFailure?: (error: unknown) => void,
  ) {
    this.pool = new EvaluatorPool(this);
    this.stalls = new StallWatch(this);
  }

  get closed(): boolean {
    return this.closing !== undefined;
  }

  get awaitsIdle(): boolean {
    return this.waiters.some(({ forEvaluators }) => forEvaluators);
  }

  fail(error: unknown): void {
    if (this.closed) return;
    if (this.onFailure) this.onFailure(error);
    else this.settings.logger.warn((error as Error | undefined)?.stack ?? messageOf(error));
  }

  /** Resolves when no request or task remains, and with `forEvaluators` no evaluator either. */
  quiet(forEvaluators: boolean): Promise<void> {
    const done = deferred();
    this.waiters.push({ forEvaluators, done });
    this.changed();
    return done.promise;
  }

  /** Something has ended. Listeners get a turn to start something new before that counts. */
  changed(): void {
    if (this.checkScheduled || this.waiters.length === 0) return;
    this.checkScheduled = true;
    setImmediate(() => {
      this.checkScheduled = false;
      if (this.pool.requests > 0 || this.tasks.ids().length > 0) return;
      const hasEvaluators = this.pool.ids().length > 0;
      for (const { forEvaluators, done } of this.waiters) if (!forEvaluators || !hasEvaluators) done.resolve();
      this.waiters = this.waiters.filter(({ forEvaluators }) => forEvaluators && hasEvaluators);
    });
  }

  /** Closes all tasks and evaluators, and kills what outlasts the grace time. Rejects if a service did not stop. */
  close(reason: string): Promise<void> {
    this.stalls.stop();
    this.closing ??= this.pool.close(reason).finally(() => this.status.close());
    return this.closing;
  }
}
