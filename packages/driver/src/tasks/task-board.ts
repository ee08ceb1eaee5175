import { checkName, checkOptionNames, invalid, ShoalError, Watchdog } from '@shoal/base';
import { decode } from '@shoal/codec';
import { encodeValue, type LinkLoss, type TaskAddress, type ToDriver, type ToEvaluator } from '@shoal/task';
import { type ErrorRecord, reviveError, reviveThrown, withFramesOf } from '@shoal/wire';
import type { DriverCore } from '../core.ts';
import type { EvaluatorHandle } from '../evaluators/evaluator-handle.ts';
import { GroupHandle } from '../groups/group-handle.ts';
import type { DriverEvents, SubmitOptions } from '../types.ts';
import { TaskHandle, type TaskState } from './task-handle.ts';

/** A link closes before its peer's death is known. If the peer still lives after this long, the link itself broke. */
const LINK_VERDICT_MS = 1000;

type TaskEvent = Extract<keyof DriverEvents, `task${string}`>;

/** The live tasks of a job: submissions go out, and what their evaluators report comes in. */
export class TaskBoard {
  private readonly live = new Map<string, TaskHandle>();
  private readonly daemons = new WeakSet<TaskHandle>();

  constructor(private readonly core: DriverCore) {}

  /** The tasks that the job waits for. */
  ids(): string[] {
    return [...this.live.values()].filter((task) => !this.daemons.has(task)).map(({ id }) => id);
  }

  daemonIds(): string[] {
    return [...this.live.values()].filter((task) => this.daemons.has(task)).map(({ id }) => id);
  }

  tell(taskId: string, message: ToEvaluator): void {
    this.live.get(taskId)?.evaluator.tell(message);
  }

  submit(evaluator: EvaluatorHandle, definition: TaskAddress, options: SubmitOptions<unknown, unknown>): TaskHandle {
    if (typeof definition?.moduleUrl !== 'string')
      throw invalid('the task', 'one that defineTasks returned', definition);
    checkOptionNames(options, ['id', 'groups', 'input', 'onMessage']);
    const { id, groups = [], input, onMessage } = options;
    checkName("a task's id", id);
    if (
      !Array.isArray(groups) ||
      !groups.every((group) => group instanceof GroupHandle && group.registry === this.core.registry)
    ) {
      throw invalid('groups', "an array of groups that this driver's groups.declare returned", groups);
    }
    evaluator.requireFree(id);
    const twin = this.live.get(id);
    if (twin)
      throw new ShoalError('DUPLICATE_TASK', `a task ${id} is running already, on ${twin.evaluator.id}`, {
        taskId: id,
      });
    const encodedInput = encodeValue(input, `the input of ${id}`);
    const specs = this.core.registry.admit(
      id,
      evaluator.contact,
      groups.map((group: GroupHandle) => group.id),
    );

    const task = new TaskHandle(id, evaluator, onMessage);
    this.live.set(id, task);
    if (evaluator.expendable) this.daemons.add(task);
    evaluator.task = task;
    evaluator.tell({ type: 'submit', taskId: id, address: definition, input: encodedInput, groups: specs });
    return task;
  }

  restore(evaluator: EvaluatorHandle, state: TaskState): void {
    evaluator.task = Object.assign(new TaskHandle(state.id, evaluator, undefined), state);
    this.live.set(state.id, evaluator.task);
    // An expendable evaluator is saved as one that the job was never given.
    if (!evaluator.allocated) this.daemons.add(evaluator.task);
  }

  /** Sets the timers of a restored task again. */
  carryOn(task: TaskHandle): void {
    if (task.closeReason) task.stop(task.closeReason, task.graceMs, false);
    for (const link of task.lostLinks) this.judgeLink(task, link);
  }

  announce(task: TaskHandle): void {
    task.hasStarted = true;
    task.started.resolve();
    this.core.status.taskChanged(task, 'running');
    this.emit('taskRunning', task);
  }

  hear(task: TaskHandle, message: Exclude<ToDriver, { type: 'crashed' | 'probe' | 'activity' | 'spans' }>): void {
    const { registry, stalls } = this.core;
    switch (message.type) {
      case 'running':
        registry.running(task.id);
        this.announce(task);
        return;
      case 'message':
        this.deliver(task, decode(message.bytes));
        return;
      case 'completed':
        this.complete(task, decode(message.result));
        return;
      case 'failed':
        this.fail(task, failureOf(task, message.error));
        return;
      case 'waits':
        if (!this.daemons.has(task)) stalls.report(task.id, message);
        return;
      case 'linkLost':
        task.lostLinks = [...task.lostLinks, message];
        this.judgeLink(task, message);
        return;
      default:
        registry.request(task.id, message);
        return;
    }
  }

  /** `cause` says what became of the task's evaluator. */
  evaluatorLost(task: TaskHandle, cause: ShoalError): void {
    const { id, closeReason, evaluator } = task;
    const peers = this.core.registry.peersOf(id);
    // Without a task id, the evaluator may have crashed through an earlier task's fault.
    const message = cause.taskId === undefined ? cause.message : `${id} failed: ${cause.message}`;
    const error = new ShoalError(closeReason ? 'TASK_CLOSED' : cause.code, message, {
      taskId: cause.taskId,
      cause: cause.cause,
    });
    this.fail(task, withFramesOf(error, (cause.cause as Error | undefined) ?? {}), () => {
      for (const peer of peers) this.tell(peer, { type: 'peerGone', evaluatorId: evaluator.id });
    });
  }

  /** Returns whether the event is taken care of. */
  private emit<E extends TaskEvent>(event: E, ...args: DriverEvents[E]): boolean {
    return this.daemons.has(args[0] as TaskHandle) || this.core.events.emit(event, ...args);
  }

  private deliver(task: TaskHandle, message: unknown): void {
    if (task.onMessage) this.core.events.call(task.onMessage, message);
    if (!this.emit('taskMessage', task, message)) this.core.continuity?.recovery?.unheard('taskMessage', task);
  }

  private complete(task: TaskHandle, result: unknown): void {
    this.core.status.taskChanged(task, 'completed');
    this.release(task);
    this.core.registry.finished(task.id);
    task.outcome.resolve(result);
    if (!this.emit('taskCompleted', task, result)) this.core.continuity?.recovery?.unheard('taskCompleted', task);
  }

  private fail(task: TaskHandle, error: ShoalError, afterMembersKnow?: () => void): void {
    const { core } = this;
    core.status.taskChanged(task, task.closeReason ? 'closed' : 'failed', error.message);
    this.release(task);
    core.registry.lost(task.id, error.message);
    afterMembersKnow?.();
    task.started.reject(error);
    task.outcome.reject(error);
    // Once the job is over, a listener that submits the task again could only fail in turn.
    const heard = core.closed || this.emit('taskFailed', task, error);
    if (heard || task.resultRead || error.code === 'TASK_CLOSED') return;
    if (task.handedOver) void this.failUnlessRead(task, error);
    else core.fail(error);
  }

  /** The job must not end before this is decided, so it counts as a request. */
  private async failUnlessRead(task: TaskHandle, error: ShoalError): Promise<void> {
    const { core } = this;
    core.pool.requests++;
    await task.handedOver;
    await new Promise(setImmediate);
    if (!task.resultRead) core.fail(error);
    core.pool.requests--;
    core.changed();
  }

  private release(task: TaskHandle): void {
    task.end();
    task.evaluator.task = undefined;
    this.live.delete(task.id);
    this.core.stalls.forget(task.id);
    this.core.changed();
  }

  private judgeLink(task: TaskHandle, link: LinkLoss): void {
    const { registry, settings } = this.core;
    const judge = (): void => {
      task.lostLinks = task.lostLinks.filter((lost) => lost !== link);
      task.evaluator.changed();
      if (!task.ended) registry.request(task.id, link);
    };
    if (!registry.leadsToLiveTask(link)) judge();
    else new Watchdog(Math.min(LINK_VERDICT_MS, settings.livenessTimeoutMs / 4), judge).unref();
  }
}

/** Keeps the task's own stack, and a ShoalError's own code and facts. */
function failureOf({ id, closeReason }: TaskHandle, record: ErrorRecord): ShoalError {
  const thrown = reviveError(record);
  const isAbort = thrown.name === 'AbortError' || (thrown as ShoalError).code === 'ABORTED';
  if (closeReason && isAbort)
    return new ShoalError('TASK_CLOSED', `${id} failed: ${closeReason}`, { taskId: id, cause: thrown });
  if (!(thrown instanceof ShoalError)) {
    return withFramesOf(
      new ShoalError('TASK_FAILED', `${id} failed: ${thrown.message}`, { taskId: id, cause: reviveThrown(record) }),
      thrown,
    );
  }
  const { code, message, group, operator, round, taskId = id, cause } = thrown;
  return withFramesOf(
    new ShoalError(code, `${id} failed: ${message}`, { group, operator, round, taskId, cause }),
    thrown,
  );
}
