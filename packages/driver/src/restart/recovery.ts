import { deferred, ShoalError, Watchdog } from '@shoal/base';
import type { EvaluatorHandle } from '../evaluators/evaluator-handle.ts';
import type { DriverParts } from '../parts.ts';
import type { TaskHandle } from '../tasks/task-handle.ts';
import type { DriverEvents, Recovered, Restart } from '../types.ts';

/** A new driver's wait for the evaluators of its predecessor. */
export class Recovery {
  /** What the job sees. */
  readonly restart: Restart;
  private readonly completion = deferred<Recovered>();
  private readonly expected: EvaluatorHandle[];
  private readonly tasks: TaskHandle[];
  private readonly missing: Set<EvaluatorHandle>;
  /** The recovered tasks that have sent a message, or a result, while nothing listened. */
  private readonly missed = { taskMessage: new Set<TaskHandle>(), taskCompleted: new Set<TaskHandle>() };
  private timer: Watchdog | undefined;
  private timedOut = false;

  /** The evaluators in `spawned` belong to a call of `spawn`, so the job is not handed them. */
  constructor(
    private readonly parts: Pick<DriverParts, 'settings' | 'lifecycle' | 'tasks'>,
    attempt: number,
    private readonly inherited: readonly EvaluatorHandle[],
    spawned: ReadonlySet<EvaluatorHandle>,
  ) {
    const awaited = inherited.filter(({ phase }) => phase === 'allocated');
    this.missing = new Set(awaited);
    this.expected = awaited.filter((evaluator) => !spawned.has(evaluator));
    this.tasks = this.expected.flatMap(({ task }) => task ?? []);
    for (const task of this.tasks) task.recovered = this.completion.promise;
    parts.tasks.onUnheard = (event, task) => this.unheard(event, task);
    const expectedEvaluatorIds = this.expected.map(({ id }) => id);
    this.restart = { attempt, expectedEvaluatorIds, completed: this.completion.promise };
  }

  begin(): void {
    const { recoveryTimeoutMs } = this.parts.settings;
    this.parts.lifecycle.hold(this.completion.promise);
    this.timer = new Watchdog(recoveryTimeoutMs, () => {
      this.timedOut = true;
      for (const late of [...this.missing]) {
        late.giveUp(`did not report to the restarted driver within ${recoveryTimeoutMs} ms`);
      }
    });
    if (this.missing.size === 0) this.complete();
    for (const evaluator of this.inherited) evaluator.resume();
  }

  /** The evaluator, or its liveness proxy, has dialled. */
  dialled(evaluator: EvaluatorHandle): void {
    const { task } = evaluator;
    if (this.missing.has(evaluator) && task?.state === 'running') this.parts.tasks.markRunning(task);
    this.accountFor(evaluator);
  }

  accountFor(evaluator: EvaluatorHandle): void {
    if (this.missing.delete(evaluator) && this.missing.size === 0) this.complete();
  }

  /** A listener that has missed a message or a result would go on with a part of them, and never know. */
  checkListener(event: keyof DriverEvents): void {
    if (event !== 'taskMessage' && event !== 'taskCompleted') return;
    const task = [...this.missed[event]].find(({ resultRead }) => event === 'taskMessage' || !resultRead);
    if (!task) return;
    const problem = `the listener for ${event} comes too late: the recovered task ${task.id} has emitted it already`;
    const advice = 'Add listeners before main first waits for anything but driver.store.get';
    throw new ShoalError('INVALID_ARGUMENT', `${problem}. ${advice}`, { taskId: task.id });
  }

  private unheard(event: 'taskMessage' | 'taskCompleted', task: TaskHandle): void {
    if (!task.recovered || this.missed[event].has(task)) return;
    this.missed[event].add(task);
    if (event !== 'taskMessage') return;
    const advice = 'onMessage does not survive a restart, so listen for taskMessage';
    this.parts.settings.logger.warn(`nothing hears the messages of the recovered task ${task.id}: ${advice}`);
  }

  private complete(): void {
    this.timer?.stop();
    const evaluators = this.expected.filter(({ failure }) => !failure);
    this.completion.resolve({ timedOut: this.timedOut, tasks: this.tasks, evaluators });
  }
}
