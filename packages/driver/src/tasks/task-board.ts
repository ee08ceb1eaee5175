import { checkName, checkOptionNames, invalid, ShoalError, Watchdog } from '@shoal/base';
import type { WaitReport } from '@shoal/registry';
import { GroupHandle, type Registry } from '@shoal/registry';
import {
  classAddresses,
  decodeValue,
  encodeValue,
  type LinkLoss,
  type PauseMessage,
  type TaskAddress,
  type ToDriver,
  type ToEvaluator,
} from '@shoal/task';
import { type ErrorRecord, recordError, reviveError, reviveThrown, withFramesOf } from '@shoal/wire';
import type { Events } from '../events.ts';
import type { JobLifecycle } from '../lifecycle.ts';
import type { Settings } from '../options.ts';
import type { DriverEvents, SubmitOptions } from '../types.ts';
import { type SavedTask, type TaskEvaluator, TaskHandle } from './task-handle.ts';

/** A link closes before its peer's death is known. If the peer still lives after this long, the link itself broke. */
const LINK_VERDICT_MS = 1000;

type TaskReport = Exclude<
  ToDriver,
  { type: 'crashed' | 'services' | 'probe' | 'roundTrip' | 'activity' | 'spans' | 'profile' } | PauseMessage
>;
type TaskEvent = Extract<keyof DriverEvents, `task${string}`>;

export interface TaskObserver {
  /** The task has a new state, and is still in its groups. `message` says why it failed. */
  changed(task: TaskHandle, message?: string): void;
  waits(task: TaskHandle, report: WaitReport): void;
}

/** The live tasks of a job: submissions go out, and what their evaluators report comes in. It has no sockets. */
export class TaskBoard {
  /** Hears of each message or result that had no listener. */
  onUnheard: ((event: 'taskMessage' | 'taskCompleted', task: TaskHandle) => void) | undefined;
  private readonly live = new Map<string, TaskHandle>();

  constructor(
    private readonly settings: Pick<Settings, 'livenessTimeoutMs'>,
    private readonly lifecycle: JobLifecycle,
    private readonly events: Events,
    private readonly registry: Registry,
    private readonly observer: TaskObserver,
  ) {}

  /** The tasks that the job waits for. */
  ids(): string[] {
    return [...this.live.values()].filter(({ evaluator }) => !evaluator.daemon).map(({ id }) => id);
  }

  tell(taskId: string, message: ToEvaluator): void {
    this.live.get(taskId)?.evaluator.tell(message);
  }

  /** `encoded` takes the place of `options.input`. */
  submit(
    evaluator: TaskEvaluator,
    definition: TaskAddress,
    options: SubmitOptions<unknown, unknown>,
    encoded?: Uint8Array,
  ): TaskHandle {
    if (typeof definition?.moduleUrl !== 'string')
      throw invalid('the task', 'one that defineTasks returned', definition);
    checkOptionNames(options, ['id', 'groups', 'input', 'onMessage']);
    const { id, groups = [], input, onMessage } = options;
    checkName("a task's id", id);
    const isOwn = (group: unknown): boolean => group instanceof GroupHandle && group.registry === this.registry;
    if (!Array.isArray(groups) || !groups.every(isOwn)) {
      throw invalid('groups', "an array of groups that this driver's groups.declare returned", groups);
    }
    evaluator.requireFree(id);
    const twin = this.live.get(id);
    if (twin) {
      const message = `a task ${id} is running already, on ${twin.evaluator.id}`;
      throw new ShoalError('DUPLICATE_TASK', message, { taskId: id });
    }
    const encodedInput = encoded ?? encodeValue(input, `the input of ${id}`);
    const groupIds = groups.map((group: GroupHandle) => group.id);
    const specs = this.registry.admit(id, evaluator.contact, groupIds);
    const task = new TaskHandle(id, evaluator, onMessage);
    this.live.set(id, task);
    evaluator.task = task;
    evaluator.tell({
      type: 'submit',
      taskId: id,
      address: definition,
      classes: classAddresses(),
      input: encodedInput,
      groups: specs,
    });
    return task;
  }

  restore(evaluator: TaskEvaluator, { hasStarted, ...saved }: SavedTask): void {
    evaluator.task = Object.assign(new TaskHandle(saved.id, evaluator, undefined), saved);
    if (hasStarted) evaluator.task.state = 'running';
    this.live.set(saved.id, evaluator.task);
  }

  /** Sets the timers of a restored task again. */
  resume(task: TaskHandle): void {
    if (task.closeReason) task.stop(task.closeReason, task.graceMs, false);
    for (const link of task.lostLinks) this.judgeLink(task, link);
  }

  markRunning(task: TaskHandle): void {
    task.state = 'running';
    task.started.resolve();
    this.observer.changed(task);
    this.emit('taskRunning', task);
  }

  hear(task: TaskHandle, message: TaskReport): void {
    const { registry } = this;
    switch (message.type) {
      case 'running':
        registry.running(task.id);
        this.markRunning(task);
        return;
      case 'message':
        this.deliver(task, decodeValue(message.bytes, `a message from ${task.id}`));
        return;
      case 'completed':
        this.complete(task, message.result);
        return;
      case 'failed':
        this.fail(task, failureOf(task, message.error));
        return;
      case 'waits':
        if (!task.evaluator.daemon) this.observer.waits(task, message);
        return;
      case 'linkLost':
        task.lostLinks = [...task.lostLinks, message];
        this.judgeLink(task, message);
        return;
      case 'checkpoints':
        registry.request(task.id, { ...message, time: Date.now() });
        return;
      default:
        registry.request(task.id, message);
        return;
    }
  }

  /** `cause` says what became of the task's evaluator. */
  evaluatorLost(task: TaskHandle, cause: ShoalError): void {
    const { id, closeReason } = task;
    // Without a task id, the evaluator may have crashed through an earlier task's fault.
    const message = cause.taskId === undefined ? cause.message : `${id} failed: ${cause.message}`;
    const error = new ShoalError(closeReason ? 'TASK_CLOSED' : cause.code, message, {
      taskId: cause.taskId,
      cause: cause.cause,
    });
    this.fail(task, withFramesOf(error, (cause.cause as Error | undefined) ?? {}), this.registry.peersOf(id));
  }

  /** Returns whether the event is taken care of. The job hears nothing of a daemon. */
  private emit<E extends TaskEvent>(event: E, ...args: DriverEvents[E]): boolean {
    return (args[0] as TaskHandle).evaluator.daemon || this.events.emit(event, ...args);
  }

  private deliver(task: TaskHandle, message: unknown): void {
    if (task.onMessage) this.events.call(task.onMessage, message);
    if (!this.emit('taskMessage', task, message)) this.onUnheard?.('taskMessage', task);
  }

  private complete(task: TaskHandle, bytes: Uint8Array): void {
    let result: unknown;
    try {
      result = decodeValue(bytes, 'its result');
    } catch (error) {
      this.fail(task, failureOf(task, recordError(error)));
      return;
    }
    this.end(task, 'completed');
    this.registry.finished(task.id);
    task.outcome.resolve(result);
    if (!this.emit('taskCompleted', task, result)) this.onUnheard?.('taskCompleted', task);
  }

  /** `peers` are told that the task's evaluator is gone, after their groups have told them why. */
  private fail(task: TaskHandle, error: ShoalError, peers: Iterable<string> = []): void {
    const { lifecycle } = this;
    this.end(task, task.closeReason ? 'closed' : 'failed', error.message);
    this.registry.lost(task.id, error.message);
    for (const peer of peers) this.tell(peer, { type: 'peerGone', evaluatorId: task.evaluator.id });
    task.started.reject(error);
    task.outcome.reject(error);
    // Once the job is over, a listener that submits the task again could only fail in turn.
    const heard = lifecycle.closed || this.emit('taskFailed', task, error);
    if (heard || error.code === 'TASK_CLOSED') return;
    const failUnlessRead = (): void => {
      if (!task.resultRead) lifecycle.fail(error);
    };
    // The job has one turn, once it is given a recovered task, to read its result.
    if (task.recovered) lifecycle.hold(task.recovered.then(() => new Promise(setImmediate)).then(failUnlessRead));
    else failUnlessRead();
  }

  private end(task: TaskHandle, state: 'completed' | 'failed' | 'closed', message?: string): void {
    task.end(state);
    this.observer.changed(task, message);
    task.evaluator.task = undefined;
    this.live.delete(task.id);
    this.lifecycle.workEnded();
  }

  private judgeLink(task: TaskHandle, link: LinkLoss): void {
    const { registry, settings } = this;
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
  const message = `${id} failed: ${thrown.message}`;
  if (closeReason && isAbort)
    return new ShoalError('TASK_CLOSED', `${id} failed: ${closeReason}`, { taskId: id, cause: thrown });
  if (!(thrown instanceof ShoalError))
    return withFramesOf(new ShoalError('TASK_FAILED', message, { taskId: id, cause: reviveThrown(record) }), thrown);
  const { code, group, operator, round, taskId = id, cause } = thrown;
  return withFramesOf(new ShoalError(code, message, { group, operator, round, taskId, cause }), thrown);
}
