import { afterPauses, checkDuration, checkOptionNames, deferred, Watchdog } from '@shoal/base';
import { type Contact, encodeValue, type LinkLoss, type ToEvaluator } from '@shoal/task';
import type { Evaluator, SubmittedTask } from '../types.ts';

/** submitted → running → one of the other three. 'closed': it failed after it was asked to close. */
export type TaskState = 'submitted' | 'running' | 'completed' | 'failed' | 'closed';

/** What a restarted driver needs to know of a task. A stored format. */
export type SavedTask = Pick<TaskHandle, 'id' | 'closeReason' | 'graceMs' | 'lostLinks'> & { hasStarted: boolean };

/** What a task needs of its evaluator. */
export interface TaskEvaluator extends Evaluator {
  readonly contact: Contact;
  readonly daemon: boolean;
  readonly graceMs: number;
  readonly failure: unknown;
  task: TaskHandle | undefined;
  requireFree(taskId: string): void;
  tell(message: ToEvaluator): void;
  changed(): void;
  killOverdue(reason: string): void;
}

/** The driver's side of one task. */
export class TaskHandle implements SubmittedTask {
  state: TaskState = 'submitted';
  readonly started = deferred();
  readonly outcome = deferred<unknown>();
  resultRead = false;
  /** Set once the task has been asked to close. */
  closeReason: string | undefined;
  graceMs = Number.POSITIVE_INFINITY;
  /** Reports of data links, until it is clear whether the peer died or only the link did. */
  lostLinks: readonly LinkLoss[] = [];
  /** Only for a recovered task: resolves when the job is given it, and so first has a chance to read `result`. */
  recovered: Promise<unknown> | undefined;
  private readonly killTimers: Pick<Watchdog, 'stop'>[] = [];

  constructor(
    readonly id: string,
    readonly evaluator: TaskEvaluator,
    public onMessage: ((message: unknown) => void) | undefined,
  ) {}

  get ended(): boolean {
    return this.state !== 'submitted' && this.state !== 'running';
  }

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
    const kill = (): void => this.evaluator.killOverdue(overdue);
    // Ctrl-C must end a task that a debugger has paused.
    const runOut = abandon ? kill : (): unknown => this.killTimers.push({ stop: afterPauses(graceMs, kill) });
    this.killTimers.push(new Watchdog(graceMs, runOut));
  }

  save(): SavedTask {
    const { id, state, closeReason, graceMs, lostLinks } = this;
    return { id, hasStarted: state === 'running', closeReason, graceMs, lostLinks };
  }

  end(state: 'completed' | 'failed' | 'closed'): void {
    this.state = state;
    for (const timer of this.killTimers) timer.stop();
  }
}
