import { checkDuration, deferred, encodeValue } from '@shoal/task';
import { DEFAULT_GRACE_MS } from '../core.ts';
import type { EvaluatorHandle } from '../evaluators/evaluator-handle.ts';
import type { SubmittedTask } from '../types.ts';

/** The driver's side of one task. */
export class TaskHandle implements SubmittedTask {
  readonly started = deferred();
  readonly outcome = deferred<unknown>();
  resultRead = false;
  ended = false;
  /** Set once the task has been asked to close. */
  closeReason: string | undefined;
  private readonly killTimers: NodeJS.Timeout[] = [];

  constructor(
    readonly id: string,
    readonly evaluator: EvaluatorHandle,
    readonly onMessage: ((message: unknown) => void) | undefined,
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

  close({ graceMs = DEFAULT_GRACE_MS }: { graceMs?: number } = {}): void {
    checkDuration('graceMs', graceMs);
    this.stop('the driver closed the task', graceMs, false);
  }

  /** With `abandon` nobody wants the result, so the task's calls are rejected too. */
  stop(reason: string, graceMs: number, abandon: boolean): void {
    if (this.ended) return;
    this.closeReason ??= reason;
    this.evaluator.tell({ type: 'closeTask', reason, abandon });
    const overdue = `was killed, because ${this.id} did not return within ${graceMs} ms of being closed`;
    this.killTimers.push(setTimeout(() => this.evaluator.killBecause(overdue), graceMs));
  }

  end(): void {
    this.ended = true;
    for (const timer of this.killTimers) clearTimeout(timer);
  }
}
