import { ShoalError } from '@shoal/base';
import { StatusRelay } from '@shoal/driver';
import type { Exit } from '@shoal/host';
import { closingTimeMs, DEFAULT_GRACE_MS } from '@shoal/task';
import type { PeerConnection, ToSubscriber } from '../../protocol/messages.ts';
import type { Params } from '../../protocol/schemas.ts';
import { JobEvaluators } from './job-evaluators.ts';
import { type Attachment, type Ending, type JobRecord, type JobServices, livePrefix } from './job-record.ts';
import { failure, LiveJob, refusalOf } from './live-job.ts';

/** A new master cannot tell how long ago the driver lost the old one, and the driver may be computing. */
const FIND_NEW_MASTER_MS = 60_000;
const UNKNOWN: Exit = {
  reason: 'is unknown to the master',
  clean: false,
  silent: true,
  status: { state: 'lost', reason: 'reconciliation', source: 'master' },
};

/** A job whose driver is the user's own process. It lasts while that is subscribed, and for its failover time after. */
export class AttachedJob extends LiveJob {
  declare evaluators: JobEvaluators;
  readonly status = new StatusRelay((on) => this.connection?.send({ type: 'watch', on }));
  /** By evaluator. Only a lost link loses one or its acknowledgement, so each new subscription gets them all again. */
  private readonly unacknowledged: Map<string, Exit>;
  private readonly failoverMs: number;
  private connection: PeerConnection<ToSubscriber> | undefined;

  constructor(record: JobRecord, services: JobServices) {
    super(record, services);
    const { setup, failoverMs } = record.attachment as Attachment;
    this.failoverMs = failoverMs;
    this.evaluators = new JobEvaluators(
      record,
      setup,
      {
        moved: () => this.redirectAll(),
        exit: (id, exit) => this.sendExit(id, exit),
        offer: (event) => this.connection?.send({ type: 'offer', event }),
      },
      services,
    );
    this.unacknowledged = new Map(services.records.list<[string, Exit]>(livePrefix(record.id)));
  }

  begin(): void {
    if (this.aborted) this.stop();
    else if (this.record.unsubscribed) this.unsubscribe();
    else this.awaitDriver(Math.max(this.failoverMs, FIND_NEW_MASTER_MS));
  }

  /** Reconciles the two sides: returns what runs, and sends an exit for all else that the driver takes to be running. */
  subscribe(connection: PeerConnection<ToSubscriber>, { running, boot }: Params<'subscribe'>): string[] {
    if (this.ending) throw refusalOf(this.ending);
    if (!this.aborted) clearTimeout(this.timer);
    if (this.connection !== connection) this.connection?.close();
    this.connection = connection;
    this.status.connected();
    for (const [evaluatorId, exit] of this.unacknowledged) connection.send({ type: 'exit', evaluatorId, exit });
    for (const id of running) if (!this.evaluators.knows(id)) this.sendExit(id, UNKNOWN);
    const { driver, attempt = 0 } = boot;
    this.evaluators.redirect({ driver, attempt });
    return this.services.processes.of(this.record.id).map(({ id }) => id);
  }

  async launch({ ids, request }: Params<'launch'>): Promise<void> {
    // A repeated launch may find that its evaluators have come and gone.
    if (!ids.some((id) => this.unacknowledged.has(id))) await this.evaluators.launch(ids, request);
  }

  acknowledge(id: string): void {
    if (this.unacknowledged.delete(id) && !this.released)
      this.services.records.put(livePrefix(this.record.id) + id, undefined);
  }

  disconnected(connection: PeerConnection<ToSubscriber>): void {
    if (this.connection !== connection || !this.active) return;
    this.connection = undefined;
    this.services.allocator.unsubscribe(this.record.id);
    if (!this.aborted) this.awaitDriver(this.failoverMs);
  }

  unsubscribe(): void {
    if (this.aborted || !this.active) return;
    this.record.unsubscribed = true;
    this.save();
    this.finish({ state: 'closed' });
  }

  /** The driver is told last, since it would give up the evaluators that are still winding down. */
  protected stop(): void {
    const { graceMs = DEFAULT_GRACE_MS } = this.evaluators.setup.boot;
    this.evaluators.withdraw(refusalOf(this.abortedEnding()));
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.finish(this.abortedEnding()), closingTimeMs(graceMs));
    for (const workerId of this.workerIds) this.evict(workerId);
    this.finishIfEmpty();
  }

  override workerRegistered(workerId: string): void {
    super.workerRegistered(workerId);
    if (this.aborted) this.evict(workerId);
  }

  protected override onExit(id: string, exit: Exit): void {
    if (this.aborted) this.finishIfEmpty();
    else super.onExit(id, exit);
  }

  private evict(workerId: string): void {
    this.services.workers.send(workerId, { type: 'evict', jobId: this.record.id });
  }

  private finishIfEmpty(): void {
    if (this.services.processes.countOf(this.record.id) === 0) this.finish(this.abortedEnding());
  }

  protected override finish(ending: Ending): void {
    if (ending.error && !this.ending) this.connection?.send({ type: 'over', error: ending.error });
    super.finish(ending);
  }

  private sendExit(evaluatorId: string, exit: Exit): void {
    if (this.unacknowledged.has(evaluatorId) || this.released) return;
    this.unacknowledged.set(evaluatorId, exit);
    this.services.records.put(livePrefix(this.record.id) + evaluatorId, [evaluatorId, exit]);
    this.connection?.send({ type: 'exit', evaluatorId, exit });
  }

  private awaitDriver(timeoutMs: number): void {
    const problem = `its driver went away, and did not subscribe again within ${timeoutMs} ms`;
    this.timer = setTimeout(() => this.finish(failure('failed', new ShoalError('DRIVER_FAILED', problem))), timeoutMs);
  }
}
