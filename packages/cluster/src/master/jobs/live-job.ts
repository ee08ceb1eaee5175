import { ShoalError } from '@shoal/base';
import type { StatusRelay } from '@shoal/driver';
import type { Exit } from '@shoal/host';
import { recordError, reviveError } from '@shoal/wire';
import type { StartOrder } from '../../protocol/messages.ts';
import type { EvaluatorSetup } from '../../protocol/schemas.ts';
import type { Placement, ProcessOwner } from '../process-table.ts';
import type { JobEvaluators } from './job-evaluators.ts';
import { type Ending, JOB_PREFIX, type JobRecord, type JobServices } from './job-record.ts';

/** What submitted and attached jobs have in common: their evaluators, and an end that waits for the last of them. */
export abstract class LiveJob implements ProcessOwner {
  /** The workers that keep a folder for the job. */
  readonly workerIds = new Set<string>();
  abstract readonly status: StatusRelay;
  evaluators: JobEvaluators | undefined;
  /** The outcome, from when it is decided. The job is live until its last process has gone. */
  protected ending: Ending | undefined;
  protected timer: NodeJS.Timeout | undefined;
  /** The job has ended, or this master leads no more. */
  protected released = false;

  constructor(
    readonly record: JobRecord,
    protected readonly services: JobServices,
  ) {}

  /** It has been aborted, or has its outcome. */
  get stopping(): boolean {
    return this.aborted || this.ending !== undefined;
  }

  /** Somebody has killed it, or a master has failed it. */
  protected get aborted(): boolean {
    return this.record.killedBy !== undefined || this.record.error !== undefined;
  }

  /** It has no outcome yet, and this master is still in charge of it. */
  protected get active(): boolean {
    return !this.ending && !this.released;
  }

  /** Starts the job, or takes it up where an earlier master left it. */
  abstract begin(): void;

  /** Closes a job that has been aborted. */
  protected abstract stop(): void;

  kill(principal: string): void {
    if (this.aborted || this.ending) return;
    this.record.killedBy = principal;
    this.save();
    this.askForStatus();
    this.stop();
  }

  /** Closes the job as `kill` does. It ends with this error even if its driver still has a result. */
  fail(error: ShoalError): void {
    if (this.aborted || this.ending?.error || this.released) return;
    this.record.error = failure('failed', error).error;
    this.save();
    this.askForStatus();
    // The caller may be the scheduler, in the middle of a pass.
    queueMicrotask(() => this.active && this.stop());
  }

  describeWait(): string | undefined {
    return this.evaluators?.describeWait();
  }

  /** The worker has registered, and has a folder for this job. */
  workerRegistered(workerId: string): void {
    this.workerIds.add(workerId);
    this.redirect(workerId);
  }

  orderFor(placement: Placement): StartOrder {
    const { id, settings } = this.record;
    this.workerIds.add(placement.workerId);
    const { bundle, env } = settings;
    return { type: 'start', key: [id, placement.id], bundle, env, process: this.processFor(placement) };
  }

  exited(id: string, exit: Exit): void {
    if (!this.ending) this.onExit(id, exit);
    this.endIfEmpty();
  }

  /** This master has no more to do with the job. Whatever runs goes on, for the next master. */
  abandon(): void {
    this.released = true;
    clearTimeout(this.timer);
  }

  protected processFor({ heapMb }: Placement): StartOrder['process'] {
    return { ...this.evaluatorSetup(), heapMb };
  }

  protected evaluatorSetup(): EvaluatorSetup {
    return (this.evaluators as JobEvaluators).setup;
  }

  /** Tells a worker where a restarted driver listens. */
  protected redirect(workerId: string): void {
    const { driver, attempt = 0 } = this.evaluatorSetup().boot;
    if (attempt > 0)
      this.services.workers.send(workerId, { type: 'redirect', jobId: this.record.id, move: { driver, attempt } });
  }

  protected redirectAll(): void {
    for (const workerId of this.workerIds) this.redirect(workerId);
  }

  protected onExit(id: string, exit: Exit): void {
    this.evaluators?.events.exit(id, exit);
  }

  protected abortedEnding(): Ending {
    const { settings, killedBy, error } = this.record;
    if (error) return { state: 'failed', error };
    return failure('killed', new ShoalError('JOB_KILLED', `${settings.name} was killed by ${killedBy}`));
  }

  protected save(): void {
    this.services.records.put(JOB_PREFIX + this.record.id, this.record);
  }

  /** Kills what is left. The job ends when all of it is gone, so its log is whole and its resources are free. */
  protected finish(ending: Ending): void {
    if (!this.active) return;
    const { processes } = this.services;
    const { id } = this.record;
    this.ending = ending;
    clearTimeout(this.timer);
    this.evaluators?.withdraw(refusalOf(ending));
    for (const process of processes.of(id)) processes.kill(id, process.id);
    this.endIfEmpty();
  }

  /** The job may be gone before its driver can send its final status. */
  private askForStatus(): void {
    this.status.poll();
  }

  private endIfEmpty(): void {
    const hasProcesses = this.services.processes.countOf(this.record.id) > 0;
    if (!this.ending || this.released || hasProcesses) return;
    this.abandon();
    this.services.ended(this.record.id, this.record.error ? this.abortedEnding() : this.ending);
  }
}

export function failure(state: 'failed' | 'killed', error: ShoalError): Ending {
  // The master's own frames would tell a user nothing.
  return { state, error: { ...recordError(error), stack: undefined } };
}

/** What a driver hears when it asks something of a job that has ended. */
export function refusalOf({ error }: Pick<Ending, 'error'>): ShoalError {
  return error ? (reviveError(error) as ShoalError) : new ShoalError('DRIVER_CLOSED', 'the job has ended');
}
