import { checkDuration, checkOptionNames, deferred, Watchdog } from '@shoal/base';
import { encodeValue, type LinkLoss } from '@shoal/task';
import type { EvaluatorHandle } from '../evaluators/evaluator-handle.ts';
import type { SubmittedTask } from '../types.ts';

/** What a restarted driver needs to know of a task. */
export type TaskState = Pick<TaskHandle, 'id' | 'hasStarted' | 'closeReason' | 'graceMs' | 'lostLinks'>;

/** The driver's side of one task. */
export class TaskHandle implements SubmittedTask {
  readonly started = deferred();
  readonly outcome = deferred<unknown>();
  resultRead = false;
  hasStarted = false;
  ended = false;
  /** Set once the task has been asked to close. */
  closeReason: string | undefined;
  graceMs = Number.POSITIVE_INFINITY;
  /** Reports of data links, until it is clear whether the peer died or only the link did. */
  lostLinks: readonly LinkLoss[] = [];
  /** For a recovered task: resolves when the job is given it, and so first has a chance to read `result`. */
  handedOver: Promise<unknown> | undefined;
  private readonly killTimers: Watchdog[] = [];

  constructor(
    readonly id: string,
    readonly evaluator: EvaluatorHandle,
    public onMessage: ((message: unknown) => void) | undefined,
  ) {}

  get running(): Promise<void> {
    return this.started.promise;
  }

  get result(): Promise<unknown> {
    this.resultRead = true;
    return this.outcome.promise;
  }

  /** A task may end at any moment, so a message that comes too late is dropped without an error. */
  send(message: unknown): void {
    const bytes = encodeValue(message, `a message to ${this.id}`);
    if (!this.ended) this.evaluator.tell({ type: 'message', bytes });
  }

  close(options: { graceMs?: number } = {}): void {
    checkOptionNames(options, ['graceMs']);
    const { graceMs = this.evaluator.graceMs } = options;
    checkDuration('graceMs', graceMs);
    this.stop('the driver closed the task', graceMs, false);
  }

  /** With `abandon` nobody wants the result, so the task's calls are rejected too. */
  stop(reason: string, graceMs: number, abandon: boolean): void {
    if (this.ended) return;
    this.closeReason ??= reason;
    this.graceMs = Math.min(this.graceMs, graceMs);
    this.evaluator.tell({ type: 'closeTask', reason, abandon });
    const overdue = `was killed, because ${this.id} did not return within ${graceMs} ms of being closed`;
    this.killTimers.push(new Watchdog(graceMs, () => this.evaluator.killOverdue(overdue)));
  }

  save(): TaskState {
    const { id, hasStarted, closeReason, graceMs, lostLinks } = this;
    return { id, hasStarted, closeReason, graceMs, lostLinks };
  }

  end(): void {
    this.ended = true;
    for (const timer of this.killTimers) timer.stop();
  }
}
