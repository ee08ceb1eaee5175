import { setImmediate as nextTurn } from 'node:timers/promises';
import { deferred, ShoalError } from '@shoal/base';
import { type Link, measureRoundTrip, recordError, Session, type TcpAddress } from '@shoal/wire';
import { startCpuProfiler } from '../debugging/cpu-profiler.ts';
import { Inspection } from '../debugging/inspection.ts';
import type { GroupRequest } from '../groups/messages.ts';
import { EventLoopPacer } from '../groups/pacer.ts';
import type { Router } from '../groups/router.ts';
import { Observer } from '../observation/observer.ts';
import type { Network } from '../transport/network.ts';
import type { Tuning } from '../tuning.ts';
import { loadFailure } from './loading.ts';
import type { EvaluatorBoot, OnLink, Probe, Submission, ToDriver, ToEvaluator } from './protocol.ts';
import { EXIT_CODES, fromLink, toLink } from './protocol.ts';
import { Services } from './services.ts';
import { type TaskHost, TaskRun } from './task-run.ts';

/** A task that never looked at its signal cannot wind down. It gets this long for the `finally` blocks of its calls. */
const UNWATCHED_GRACE_MS = 100;
const CHECKPOINT_REPORT_MS = 100;
/** Below this share of busy time, a task that waits is doing nothing else. */
const IDLE_UTILIZATION = 0.1;

/** What differs between an evaluator in a process, in a thread and in the driver's own thread. */
export interface EvaluatorEnvironment {
  readonly router: Router;
  readonly network: Network;
  /** Told of each task that starts, and with no id when it has ended. */
  taskChanged(taskId: string | undefined): void;
  linkDropped(): void;
  /** The driver has no use for this evaluator any more. */
  dismissed?(reason: string): void;
  exit(code: number): void;
}

/** Runs the tasks that the driver submits, one at a time. */
export class Evaluator implements TaskHost {
  readonly router: Router;
  readonly network: Network;
  readonly tuning: Tuning;
  readonly pacer = new EventLoopPacer();
  readonly checkpoints = { stores: new Map(), reportMs: CHECKPOINT_REPORT_MS };
  readonly services = new Services(() => this.send({ type: 'services', needStop: true }));
  readonly observer = new Observer({
    pacer: this.pacer,
    connected: () => this.session.connected,
    send: (report) => this.send(report),
  });
  diagnosis: string | undefined;
  private readonly session: Session<OnLink<ToEvaluator>, OnLink<ToDriver>>;
  private readonly waitTimer: NodeJS.Timeout;
  private readonly inspection: Inspection | undefined;
  private readonly takeProfile: (() => Promise<string>) | undefined;
  private readonly profileSaved = deferred();
  private current: TaskRun | undefined;
  private reportedWaits = false;
  private tasksRun = 0;
  private draining = false;
  private evicted = false;
  private stopping = false;
  private utilization = performance.eventLoopUtilization();

  constructor(
    private readonly boot: EvaluatorBoot,
    private readonly environment: EvaluatorEnvironment,
  ) {
    this.router = environment.router;
    this.network = environment.network;
    this.tuning = boot.tuning;
    this.session = new Session({
      message: (body) => this.handle(fromLink(body)),
      connection: (connected) => {
        this.current?.driverConnection(connected);
        if (connected) this.inspection?.reconnected();
        else environment.linkDropped();
      },
      dismissed: environment.dismissed,
    });
    this.waitTimer = setInterval(() => this.reportWaits(), boot.waitReportMs);
    if (boot.inspectTask !== undefined) this.inspection = new Inspection(boot, (message) => this.send(message));
    if (boot.profilesCpu) this.takeProfile = startCpuProfiler();
  }

  attach(link: Link): void {
    this.session.attach(link);
  }

  send(message: ToDriver): void {
    this.session.send(toLink(message), message.type === 'message');
  }

  request(request: GroupRequest): void {
    // An evicted task that returns has not finished. The others are to hear that it is lost.
    if (this.evicted && request.type === 'leave') return;
    this.send(request);
  }

  linkLost(evaluatorId: string, reason: string): void {
    this.current?.groups.linkLost(evaluatorId, reason);
  }

  /** Drops everything at once. */
  halt(): void {
    clearInterval(this.waitTimer);
    this.observer.stop();
    this.session.close();
    this.current?.groups.dispose();
    this.current?.close('its evaluator has ended', true);
    this.network.close();
  }

  /** Closes the task and then the services, and exits. The task's work is cut short, so what it returns is no result. */
  evict(drainMs = 0): void {
    if (this.evicted) return;
    if (drainMs > 0 && !this.current?.watchesSignal) {
      this.draining = true;
      setTimeout(() => this.evict(), drainMs);
      return;
    }
    this.evicted = true;
    if (this.current) this.closeTask('its worker is being stopped', true);
    else void this.stop();
  }

  signalRead(): void {
    // In the next turn, by when the task has added its listeners.
    if (this.draining) setImmediate(() => this.evict());
  }

  /** The thread is about to exit. */
  exiting(): void {
    this.inspection?.taskEnded();
  }

  /** Reports an uncaught error. Only async context, which slows every await, could tell which task has left it. */
  crash(error: unknown): void {
    const unattributed = this.tasksRun > 1;
    const failure = loadFailure(error, unattributed);
    if (failure) this.send({ type: 'crashed', error: recordError(failure), whileLoading: true });
    else this.send({ type: 'crashed', error: recordError(error), unattributed });
  }

  /** The user's code has called `process.exit`. */
  exitCalled(code: number): void {
    const failure = loadFailure(new Error(`it called process.exit(${code})`), this.tasksRun > 1);
    if (failure) this.send({ type: 'crashed', error: recordError(failure), whileLoading: true });
  }

  private handle(message: ToEvaluator): void {
    if (this.evicted && (message.type === 'submit' || message.type === 'close')) return;
    switch (message.type) {
      case 'submit':
        void this.run(message);
        return;
      case 'message':
        this.current?.message(message.bytes);
        return;
      case 'closeTask':
        this.closeTask(message.reason, message.abandon);
        return;
      case 'close':
        void this.stop();
        return;
      case 'diagnosis':
        this.diagnosis = message.text;
        return;
      case 'failGroups':
        this.current?.groups.fail(message.fault);
        return;
      case 'peerGone':
        this.network.forget(message.evaluatorId);
        this.linkLost(message.evaluatorId, 'its evaluator has ended');
        return;
      case 'observe':
      case 'spansWritten':
        this.observer.handle(message);
        return;
      case 'askUnpaused':
      case 'unpaused':
        this.inspection?.hear(message);
        return;
      case 'profileSaved':
        this.profileSaved.resolve();
        return;
      case 'measure':
        void this.measure(message.address, message.nearMs);
        return;
      case 'probe':
        this.probe(message);
        return;
      default:
        if (this.current) this.current.groups.notice(message);
        else if (message.type === 'epoch') this.router.open(message.epoch);
    }
  }

  private async run(submission: Submission): Promise<void> {
    const run = new TaskRun(submission, this);
    this.current = run;
    this.tasksRun++;
    this.diagnosis = undefined;
    this.environment.taskChanged(run.id);
    let outcome: ToDriver;
    try {
      this.inspection?.taskStarts(run.id);
      outcome = { type: 'completed', result: await run.run() };
    } catch (error) {
      outcome = { type: 'failed', error: recordError(error) };
    }
    this.inspection?.taskEnded();
    const { evicted } = this;
    this.current = undefined;
    this.reportedWaits = false;
    // Node reports a rejection that the task has left unhandled only at the end of this turn.
    if (outcome.type === 'completed') await nextTurn();
    this.environment.taskChanged(undefined);
    if (evicted) await this.stop();
    else this.send(outcome);
  }

  private closeTask(reason: string, abandon: boolean): void {
    const run = this.current;
    run?.close(reason, abandon);
    if (!run || !abandon || run.watchesSignal) return;
    setTimeout(() => run.interrupt(new ShoalError('TASK_CLOSED', reason)), UNWATCHED_GRACE_MS).unref();
  }

  private async measure(address: TcpAddress, nearMs: number): Promise<void> {
    const host = address.host || this.boot.driver.host;
    this.send({ type: 'roundTrip', ms: await measureRoundTrip({ ...address, host }, nearMs) });
  }

  private probe({ evaluatorId, step }: Probe): void {
    const { probes } = this.network;
    if (step === 'answer') {
      probes?.expectBeat(evaluatorId);
      return;
    }
    // A link that the peer opened while this thread was computing is accepted first.
    setImmediate(() => {
      probes?.beat(evaluatorId);
      this.send({ type: 'probe', evaluatorId, step: 'answer' });
    });
  }

  private async stop(): Promise<void> {
    if (this.stopping) return;
    this.stopping = true;
    const code = this.evicted ? EXIT_CODES.evicted : 0;
    let failed = false;
    await this.services.stopAll((error) => {
      failed = true;
      this.crash(error);
    });
    if (!failed) this.send({ type: 'services', needStop: false });
    if (this.takeProfile) {
      this.send({ type: 'profile', json: await this.takeProfile() });
      await this.profileSaved.promise;
    }
    this.environment.exit(failed ? 1 : code);
  }

  private reportWaits(): void {
    const previous = this.utilization;
    this.utilization = performance.eventLoopUtilization();
    const waits = this.current?.groups.waits(this.boot.waitReportMs) ?? [];
    if (waits.length === 0) this.diagnosis = undefined;
    if ((waits.length === 0 && !this.reportedWaits) || !this.session.connected) return;
    this.reportedWaits = waits.length > 0;
    const idle = performance.eventLoopUtilization(this.utilization, previous).utilization < IDLE_UTILIZATION;
    this.send({ type: 'waits', waits, idle });
  }
}
