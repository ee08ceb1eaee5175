import { type Deferred, deferred, messageOf, ShoalError, Watchdog } from '@shoal/base';
import type { Exit } from '@shoal/host';
import type {
  Contact,
  EvaluatorGreeting,
  LongStep,
  ObservationReport,
  Probe,
  TaskDefinition,
  ToDriver,
  ToEvaluator,
} from '@shoal/task';
import { fromLink, type OnLink, toLink } from '@shoal/task';
import { type Link, reviveError, Session, type SessionState, type TcpAddress, withFramesOf } from '@shoal/wire';
import type { CpuProfiles } from '../debugging/cpu-profiles.ts';
import type { InspectedTask } from '../debugging/inspected-task.ts';
import type { Events } from '../events.ts';
import type { JobLifecycle } from '../lifecycle.ts';
import type { Settings } from '../options.ts';
import type { TaskBoard } from '../tasks/task-board.ts';
import type { SavedTask, TaskEvaluator, TaskHandle } from '../tasks/task-handle.ts';
import type { Evaluator, SubmitOptions, SubmittedTask } from '../types.ts';
import type { SiteFinder } from './site-finder.ts';
import { WatchedPromise } from './watched-promise.ts';

/** An evaluator's last messages may still be on their way when its exit is known. */
const DRAIN_MS = 250;
const NOT_NEEDED = 'was no longer needed';

/**
 * What the driver has done with an evaluator, in order. 'allocated': given to the job. 'closing': its task is being
 * closed. 'stopping': its services are. It may be killed, or exit, in any phase.
 */
type Phase = 'starting' | 'allocated' | 'closing' | 'stopping';

/** What a restarted driver needs to know of an evaluator. A stored format. */
export interface SavedEvaluator {
  readonly id: string;
  readonly facts: Pick<EvaluatorHandle, 'host' | 'location' | 'pid' | 'contact'> & { allocated: boolean };
  readonly closing: boolean;
  readonly stopping: boolean;
  readonly needsStop?: boolean;
  readonly killReason: string | undefined;
  readonly task: SavedTask | undefined;
}

/** What an evaluator's handle needs of its pool. */
export interface EvaluatorOwner {
  readonly settings: Settings;
  readonly lifecycle: JobLifecycle;
  readonly events: Events;
  readonly tasks: TaskBoard;
  readonly sites: SiteFinder;
  readonly observer: {
    connected(evaluator: EvaluatorHandle): void;
    reported(evaluator: EvaluatorHandle, report: ObservationReport): void;
  };
  /** Those that died idle, with a service still to stop, and that the job has not heard of. */
  readonly unreported: Set<EvaluatorHandle>;
  readonly persistence: { changed(evaluator: EvaluatorHandle): void } | undefined;
  readonly inspected?: InspectedTask;
  readonly profiles?: CpuProfiles;
  find(id: string): EvaluatorHandle | undefined;
  kill(id: string): void;
  remove(evaluator: EvaluatorHandle): void;
}

/** The driver's side of one evaluator, from its launch to its end. */
export class EvaluatorHandle implements TaskEvaluator {
  host = '';
  location = '';
  pid = 0;
  contact!: Contact;
  private located: Promise<string> | undefined;
  private roundTrip: Deferred<number | undefined> | undefined;
  task: TaskHandle | undefined;
  phase: Phase = 'starting';
  /** Set once it is gone, for whatever reason. */
  failure: ShoalError | undefined;
  onLongStep: ((step: LongStep) => void) | undefined;
  readonly connected = deferred();
  readonly gone = deferred();
  readonly session: Session<OnLink<ToDriver>, OnLink<ToEvaluator>>;
  /** It has started a service whose `stop` has yet to succeed. */
  private needsStop = false;
  private killReason: string | undefined;
  private crash:
    | { readonly error: Error; readonly unattributed?: boolean; readonly whileLoading?: boolean }
    | undefined;
  private exit: Exit | undefined;
  private timer: Watchdog | undefined;

  /** A `daemon` ends with its driver (see `LoadContext`), so its session is not journaled. */
  constructor(
    readonly id: string,
    readonly daemon: boolean,
    private readonly pool: EvaluatorOwner,
  ) {
    this.session = new Session({
      message: (body) => this.hear(fromLink(body)),
      acknowledged: () => daemon || this.changed(),
      connection: (connected, reason) => {
        if (reason?.code === 'BAD_FRAME') this.killBecause(`was killed, because the driver ${reason.message}`);
        if (!connected && this.exit) this.end(this.exit);
      },
    });
  }

  /** It has neither ended nor been killed. */
  get alive(): boolean {
    return !this.exit && !this.killReason;
  }

  get free(): boolean {
    return this.refusal() === undefined;
  }

  get graceMs(): number {
    return this.pool.settings.graceMs;
  }

  get status(): Evaluator['status'] {
    return this.exit?.status;
  }

  submit<I, R, In, Out>(task: TaskDefinition<I, R, In, Out>, options: SubmitOptions<I, Out>): SubmittedTask<R, In> {
    return this.pool.tasks.submit(this, task, options as SubmitOptions<unknown, unknown>) as SubmittedTask<R, In>;
  }

  close(): Promise<void> {
    const isNews = this.alive || this.pool.unreported.has(this);
    const closed = this.shutDown('the driver closed its evaluator', false).then(() => {
      if (isNews) this.requireServicesStopped();
    });
    return WatchedPromise.of(closed, (error) => this.pool.lifecycle.fail(error));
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
    const isFirst = !this.contact;
    if (isFirst) Object.assign(this, { host, contact, location: contact.location });
    this.pid = pid;
    const { livenessTimeoutMs, runtime, address } = this.pool.settings;
    this.changed();
    // Beyond loopback an evaluator dials again after a quarter of the timeout without a sign of the driver.
    if (runtime.exposed || address) this.session.beat(livenessTimeoutMs / 4);
    this.session.attach(link);
    this.pool.observer.connected(this);
    if (isFirst) this.located = this.pool.sites.locate(this);
    if (!this.located) this.connected.resolve();
    void this.located?.then((location) => {
      this.contact = { ...contact, location };
      this.connected.resolve();
    });
  }

  measureRoundTrip(address: TcpAddress, nearMs: number): Promise<number | undefined> {
    this.roundTrip = deferred();
    this.tell({ type: 'measure', address, nearMs });
    return Promise.race([this.roundTrip.promise, this.gone.promise.then(() => undefined)]);
  }

  handOver(): void {
    this.phase = 'allocated';
    this.changed();
  }

  /** Call it in any turn that changes what `save` returns, or the session. */
  changed(): void {
    this.pool.persistence?.changed(this);
  }

  save(): SavedEvaluator {
    const { id, host, location, pid, contact, phase, closing, needsStop, killReason } = this;
    const facts = { host, location, pid, contact, allocated: phase !== 'starting' && !this.daemon };
    return { id, facts, closing, stopping: phase === 'stopping', needsStop, killReason, task: this.task?.save() };
  }

  restore(saved: SavedEvaluator, session: SessionState): void {
    const { allocated, ...facts } = saved.facts;
    Object.assign(this, facts, { needsStop: saved.needsStop ?? false, killReason: saved.killReason });
    if (saved.closing) this.phase = saved.stopping ? 'stopping' : 'closing';
    else if (allocated) this.phase = 'allocated';
    this.session.resume(session);
    if (saved.task) this.pool.tasks.restore(this, saved.task);
  }

  /** Takes up what the earlier driver had begun, and whose timers died with it. */
  resume(): void {
    if (this.task) this.pool.tasks.resume(this.task);
    if (this.killReason || this.daemon) this.discard();
    else if (this.phase === 'stopping') this.awaitStop();
    else if (this.phase === 'closing') void this.close();
  }

  /** Counts it as failed without waiting for its exit, which may never be heard of. */
  giveUp(reason: string): void {
    this.killBecause(reason);
    this.exited({ reason, clean: false, silent: true });
  }

  tell(message: ToEvaluator): void {
    this.session.send(toLink(message), message.type === 'message');
    this.exchanged(message);
  }

  /** Once it is gone: throws if a service's `stop` has thrown, was cut short or never ran. */
  requireServicesStopped(): void {
    const { failure, crash } = this;
    if (!failure || !this.needsStop || this.exit?.clean) return;
    const error = new ShoalError(failure.code, `a service did not stop: ${failure.message}`, { cause: crash?.error });
    throw withFramesOf(error, crash?.error ?? {});
  }

  requireFree(taskId: string): void {
    const refusal = this.refusal();
    if (!refusal) return;
    // The job hears of its death through this error.
    if (refusal.code === 'EVALUATOR_FAILED') this.pool.unreported.delete(this);
    throw new ShoalError(refusal.code, `cannot submit ${taskId}: ${refusal.problem}`, { taskId });
  }

  /** Kills one that holds nothing of the job's, which is no news. */
  discard(): void {
    this.killBecause(NOT_NEEDED);
  }

  killBecause(reason: string): void {
    this.killReason ??= reason;
    this.changed();
    this.pool.kill(this.id);
  }

  /** Kills it at the end of a grace time, and says so, since the task's own failure may go unread. */
  killOverdue(reason: string): void {
    if (!this.alive) return;
    // A daemon holds nothing that could be lost.
    if (!this.daemon) this.pool.settings.logger.warn(`${this.id} ${reason}`);
    this.killBecause(reason);
  }

  /** The task and then the services each get the grace time. `abandon` is as for `TaskHandle.stop`. */
  shutDown(reason: string, abandon: boolean): Promise<void> {
    if (!this.closing) this.phase = 'closing';
    this.pool.unreported.delete(this);
    this.changed();
    const stop = (): void => {
      if (this.phase === 'stopping' || this.exit) return;
      this.phase = 'stopping';
      this.tell({ type: 'close' });
      this.awaitStop();
    };
    this.task?.stop(reason, this.graceMs, abandon);
    if (this.task) this.task.outcome.promise.then(stop, stop);
    else if (this.contact) stop();
    else this.discard();
    return this.gone.promise;
  }

  exited(exit: Exit): void {
    if (this.exit) return;
    this.exit = exit;
    this.timer?.stop();
    if (this.session.connected && !exit.silent) this.timer = new Watchdog(DRAIN_MS, () => this.end(exit));
    else this.end(exit);
  }

  private get closing(): boolean {
    return this.phase === 'closing' || this.phase === 'stopping';
  }

  /** Why it cannot take a task now. */
  private refusal(): { code: ShoalError['code']; problem: string } | undefined {
    const { id, failure, killReason, task } = this;
    if (this.pool.lifecycle.closed) return { code: 'DRIVER_CLOSED', problem: 'the driver is closed' };
    if (this.closing) return { code: 'EVALUATOR_FAILED', problem: `${id} is closed` };
    if (failure || killReason) return { code: 'EVALUATOR_FAILED', problem: failure?.message ?? `${id} ${killReason}` };
    return task && { code: 'EVALUATOR_BUSY', problem: `${id} is still running ${task.id}` };
  }

  private awaitStop(): void {
    const overdue = `was killed, because it did not stop within ${this.graceMs} ms`;
    this.timer = new Watchdog(this.graceMs, () => this.killBecause(overdue));
  }

  /** A task's own message changes only the session. */
  private exchanged({ type }: ToDriver | ToEvaluator): void {
    if (!this.daemon || type !== 'message') this.changed();
  }

  private hear(message: ToDriver): void {
    this.exchanged(message);
    try {
      if (message.type === 'crashed') this.crash ??= { ...message, error: reviveError(message.error) };
      else if (message.type === 'services') this.needsStop = message.needStop;
      else if (message.type === 'activity' || message.type === 'spans') this.pool.observer.reported(this, message);
      else if (message.type === 'roundTrip') this.roundTrip?.resolve(message.ms);
      else if (message.type === 'probe') this.relay(message);
      else if (message.type === 'profile') this.pool.profiles?.save(this, message.json);
      else if (message.type === 'askUnpaused' || message.type === 'unpaused') this.pool.inspected?.hear(this, message);
      else if (this.task) this.pool.tasks.hear(this.task, message);
    } catch (error) {
      this.killBecause(`was killed, because it sent a bad message: ${messageOf(error)}`);
    }
  }

  private relay(probe: Probe): void {
    const peer = this.pool.find(probe.evaluatorId);
    if (peer) peer.tell({ ...probe, evaluatorId: this.id });
    else this.tell({ type: 'peerGone', evaluatorId: probe.evaluatorId });
  }

  /** An evaluator that could not start, or load its task's module, is no loss: another would end alike. */
  private failureAfter({ reason, ownFault, stderr }: Exit): ShoalError {
    const { crash, task } = this;
    if (crash?.whileLoading && crash.error instanceof ShoalError) {
      return new ShoalError(crash.error.code, crash.error.message, { cause: crash.error.cause, taskId: task?.id });
    }
    if (!this.contact && !this.killReason) {
      const message = `${this.id} ${reason}${stderr ? `:\n${stderr.trim()}` : ''}`;
      return ownFault
        ? new ShoalError('BAD_JOB', `an evaluator cannot start: ${message}`)
        : new ShoalError('EVALUATOR_FAILED', message);
    }
    const what = crash ? `crashed: ${crash.error.message}` : (this.killReason ?? reason);
    const doubt = task && crash?.unattributed ? ' (an uncaught error, which an earlier task may have left)' : '';
    const name = this.host ? `${this.id} (pid ${this.pid} on ${this.host})` : this.id;
    return new ShoalError('EVALUATOR_FAILED', `${name} ${what}${doubt}`, {
      cause: crash?.error,
      taskId: doubt ? undefined : task?.id,
    });
  }

  private end(exit: Exit): void {
    if (this.failure) return;
    const { pool, task } = this;
    this.failure = this.failureAfter(exit);
    this.timer?.stop();
    this.session.close();
    pool.remove(this);
    this.connected.reject(this.failure);
    // The task ends first, so that a listener can submit it again under its id.
    if (task) pool.tasks.evaluatorLost(task, this.failure);
    const unheard = this.phase === 'allocated' && !pool.events.emit('evaluatorFailed', this, this.failure);
    const diedUnnoticed = unheard && !task;
    const stoppedBadly = this.phase === 'stopping' && !exit.clean && this.killReason !== NOT_NEEDED;
    if (diedUnnoticed && this.needsStop && !this.daemon) pool.unreported.add(this);
    if (diedUnnoticed || stoppedBadly) pool.settings.logger.warn(this.failure.message);
    this.gone.resolve();
  }
}
