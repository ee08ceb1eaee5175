import { deferred, messageOf, ShoalError, Watchdog } from '@shoal/base';
import type { Exit } from '@shoal/host';
import type { Contact, EvaluatorGreeting, FromEvaluator, Probe, TaskDefinition, ToEvaluator } from '@shoal/task';
import { type Link, reviveError, Session, type SessionState, withFramesOf } from '@shoal/wire';
import type { DriverCore } from '../core.ts';
import type { TaskHandle, TaskState } from '../tasks/task-handle.ts';
import type { Evaluator, SubmitOptions, SubmittedTask } from '../types.ts';
import { WatchedPromise } from './watched-promise.ts';

/** An evaluator's last messages may still be on their way when its exit is known. */
const LAST_WORDS_MS = 250;

/** What a restarted driver needs to know of an evaluator. */
export interface EvaluatorState {
  readonly id: string;
  readonly facts: Pick<EvaluatorHandle, 'host' | 'location' | 'pid' | 'contact' | 'allocated'>;
  readonly closing: boolean;
  readonly stopping: boolean;
  readonly needsStop?: boolean;
  readonly killReason: string | undefined;
  readonly task: TaskState | undefined;
}

/** The driver's side of one evaluator, from its launch to its end. */
export class EvaluatorHandle implements Evaluator {
  host = '';
  location = '';
  pid = 0;
  contact!: Contact;
  task: TaskHandle | undefined;
  /** The job has been given this evaluator, and so hears if it fails. */
  allocated = false;
  /** It serves a data set, which ends with its driver. So a restarted driver counts it as never handed over. */
  expendable = false;
  readonly connected = deferred();
  readonly gone = deferred();
  private readonly session: Session<FromEvaluator, ToEvaluator>;
  private closing = false;
  private stopping = false;
  /** It has started a service whose `stop` has yet to succeed. */
  private needsStop = false;
  private killReason: string | undefined;
  private crash: { readonly error: Error; readonly unattributed?: boolean } | undefined;
  private exit: Exit | undefined;
  private failure: ShoalError | undefined;
  private timer: Watchdog | undefined;

  constructor(
    readonly id: string,
    private readonly core: DriverCore,
  ) {
    this.session = new Session({
      message: (message) => this.hear(message),
      acknowledged: () => this.changed(),
      connection: (connected, reason) => {
        if (reason?.code === 'BAD_FRAME') this.killBecause(`was killed, because the driver ${reason.message}`);
        if (!connected && this.exit) this.end(this.exit);
      },
    });
  }

  /** The job has it, and has not closed it. */
  get inService(): boolean {
    return this.allocated && !this.closing;
  }

  /** It has neither ended nor been killed. */
  get alive(): boolean {
    return !this.exit && !this.killReason;
  }

  get free(): boolean {
    return !this.closing && !this.failure && !this.killReason && !this.task;
  }

  get graceMs(): number {
    return this.core.settings.graceMs;
  }

  get sessionState(): SessionState {
    return this.session.state;
  }

  get status(): Evaluator['status'] {
    return this.exit?.status;
  }

  submit<I, R, In, Out>(task: TaskDefinition<I, R, In, Out>, options: SubmitOptions<I, Out>): SubmittedTask<R, In> {
    return this.core.tasks.submit(this, task, options as SubmitOptions<unknown, unknown>) as SubmittedTask<R, In>;
  }

  close(): Promise<void> {
    const isNews = this.alive || this.core.pool.unreported.delete(this);
    const closed = this.shutDown('the driver closed its evaluator', this.graceMs, false).then(() => {
      if (isNews) this.requireServicesStopped();
    });
    return WatchedPromise.of(closed, (error) => this.core.fail(error));
  }

  kill(): void {
    // Whoever kills an evaluator expects nothing more of its services.
    this.needsStop = false;
    this.killBecause('was killed by the driver');
  }

  /** What a log or a JSON result should show of an evaluator. */
  toJSON(): object {
    const { id, host, location, pid } = this;
    return { id, host, location, pid };
  }

  attach(link: Link, { host, pid, contact }: EvaluatorGreeting): void {
    Object.assign(this, { host, pid, contact, location: contact.location });
    const { livenessTimeoutMs, runtime, address } = this.core.settings;
    this.changed();
    // Beyond loopback an evaluator dials again after a quarter of the timeout without a sign of the driver.
    if (runtime.exposed || address) this.session.beat(livenessTimeoutMs / 4);
    this.session.attach(link);
    this.core.status.greet(this);
    this.connected.resolve();
  }

  handOver(): void {
    this.allocated = true;
    this.changed();
  }

  /** Call it in any turn that changes what `save` returns, or the session. */
  changed(): void {
    this.core.continuity?.touch(this);
  }

  save(): EvaluatorState {
    const { id, host, location, pid, contact, allocated, closing, stopping, needsStop, killReason } = this;
    const facts = { host, location, pid, contact, allocated: allocated && !this.expendable };
    return { id, facts, closing, stopping, needsStop, killReason, task: this.task?.save() };
  }

  restore(
    { facts, closing, stopping, needsStop = false, killReason, task }: EvaluatorState,
    session: SessionState,
  ): void {
    Object.assign(this, facts, { closing, stopping, needsStop, killReason });
    this.session.resume(session);
    if (task) this.core.tasks.restore(this, task);
  }

  /** Takes up what the earlier driver had begun, and whose timers died with it. */
  carryOn(): void {
    if (this.task) this.core.tasks.carryOn(this.task);
    if (this.killReason || !this.allocated) this.killBecause('was no longer needed');
    else if (this.stopping) this.awaitStop(this.graceMs);
    else if (this.closing) void this.close();
  }

  /** Counts it as failed without waiting for its exit, which may never be heard of. */
  giveUp(reason: string): void {
    this.killBecause(reason);
    this.exited({ reason, clean: false, silent: true });
  }

  tell(message: ToEvaluator): void {
    this.session.send(message, message.type === 'message');
    this.changed();
  }

  requireAlive(): void {
    if (this.failure) throw this.failure;
  }

  /** Once it is gone: throws if a service's `stop` has thrown, was cut short or never ran. */
  requireServicesStopped(): void {
    const { failure, crash } = this;
    if (!failure || !this.needsStop || this.exit?.clean) return;
    const error = new ShoalError(failure.code, `a service did not stop: ${failure.message}`, { cause: crash?.error });
    throw withFramesOf(error, crash?.error ?? {});
  }

  requireFree(taskId: string): void {
    const refuse = (code: ShoalError['code'], problem: string): ShoalError =>
      new ShoalError(code, `cannot submit ${taskId}: ${problem}`, { taskId });
    if (this.core.closed) throw refuse('DRIVER_CLOSED', 'the driver is closed');
    if (this.closing) throw refuse('EVALUATOR_FAILED', `${this.id} is closed`);
    this.core.pool.unreported.delete(this);
    if (this.failure || this.killReason)
      throw refuse('EVALUATOR_FAILED', this.failure?.message ?? `${this.id} ${this.killReason}`);
    if (this.task) throw refuse('EVALUATOR_BUSY', `${this.id} is still running ${this.task.id}`);
  }

  killBecause(reason: string): void {
    this.killReason ??= reason;
    this.changed();
    this.core.pool.kill(this.id);
  }

  /** Kills it at the end of a grace time, and says so, since the task's own failure may go unread. */
  killOverdue(reason: string): void {
    if (!this.alive) return;
    // A data set's evaluators hold nothing that could be lost.
    if (!this.expendable) this.core.settings.logger.warn(`${this.id} ${reason}`);
    this.killBecause(reason);
  }

  /** The task and then the services each get `graceMs`. */
  shutDown(reason: string, graceMs: number, abandon: boolean): Promise<void> {
    this.closing = true;
    this.changed();
    const stop = (): void => {
      if (this.stopping || this.exit) return;
      this.stopping = true;
      this.tell({ type: 'close' });
      this.awaitStop(graceMs);
    };
    this.task?.stop(reason, graceMs, abandon);
    if (this.task) this.task.outcome.promise.then(stop, stop);
    else if (this.contact) stop();
    else this.killBecause('was no longer needed');
    return this.gone.promise;
  }

  exited(exit: Exit): void {
    if (this.exit) return;
    this.exit = exit;
    this.timer?.stop();
    if (this.session.connected && !exit.silent) this.timer = new Watchdog(LAST_WORDS_MS, () => this.end(exit));
    else this.end(exit);
  }

  private awaitStop(graceMs: number): void {
    const overdue = `was killed, because it did not stop within ${graceMs} ms`;
    this.timer = new Watchdog(graceMs, () => this.killBecause(overdue));
  }

  private hear(message: FromEvaluator): void {
    this.changed();
    try {
      if (message.type === 'crashed') this.crash ??= { ...message, error: reviveError(message.error) };
      else if (message.type === 'services') this.needsStop = message.needStop;
      else if (message.type === 'activity' || message.type === 'spans') this.core.status.hear(this, message);
      else if (message.type === 'probe') this.relay(message);
      else if (this.task) this.core.tasks.hear(this.task, message);
    } catch (error) {
      this.killBecause(`was killed, because it sent a bad message: ${messageOf(error)}`);
    }
  }

  private relay(probe: Probe): void {
    const peer = this.core.pool.find(probe.evaluatorId);
    if (peer) peer.tell({ ...probe, evaluatorId: this.id });
    else this.tell({ type: 'peerGone', evaluatorId: probe.evaluatorId });
  }

  private end({ reason, clean }: Exit): void {
    if (this.failure) return;
    const { core, crash, task } = this;
    const what = crash ? `crashed: ${crash.error.message}` : (this.killReason ?? reason);
    const doubt = task && crash?.unattributed ? ' (an uncaught error, which an earlier task may have left)' : '';
    const name = this.host ? `${this.id} (pid ${this.pid} on ${this.host})` : this.id;
    this.failure = new ShoalError('EVALUATOR_FAILED', `${name} ${what}${doubt}`, {
      cause: crash?.error,
      taskId: doubt ? undefined : task?.id,
    });
    this.timer?.stop();
    this.session.close();
    core.pool.remove(this.id);
    core.continuity?.ended(this);
    this.connected.reject(this.failure);
    // The task ends first, so that a listener can submit it again under its id.
    if (task) core.tasks.evaluatorLost(task, this.failure);
    const unexpected = this.inService;
    const heard = unexpected && core.events.emit('evaluatorFailed', this, this.failure);
    if (unexpected && !heard && !task && this.needsStop && !this.expendable) core.pool.unreported.add(this);
    const stoppedBadly = this.stopping && !clean;
    if ((unexpected && !heard && !task) || stoppedBadly) core.settings.logger.warn(this.failure.message);
    this.gone.resolve();
  }
}
