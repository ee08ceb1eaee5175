import { type Deferred, deferred, ShoalError } from '@shoal/base';
import type { OfferCommand, OfferEvent, PlacedRequest, Provider } from '@shoal/driver';
import type { Exit } from '@shoal/host';
import type { DriverMove } from '@shoal/task';
import { LIMITS } from '../../limits.ts';
import type { EvaluatorSetup } from '../../protocol/schemas.ts';
import { checkParams } from '../../protocol/schemas.ts';
import type { Holding } from '../../scheduling/ledger.ts';
import { DEFAULT_EVALUATOR } from '../../scheduling/resources.ts';
import { CANCELLED } from '../process-table.ts';
import type { JobRecord, JobServices } from './job-record.ts';

export interface EvaluatorEvents {
  exit(evaluatorId: string, exit: Exit): void;
  offer?(event: OfferEvent): void;
  /** The driver listens somewhere else. */
  moved?(): void;
}

interface Gang {
  readonly ids: readonly string[];
  readonly granted: Deferred<void>;
  requestId: string;
}

/** The provider of one job's evaluators, inside the master. Each call may be repeated. */
export class JobEvaluators implements Provider {
  /** For each evaluator that is still in the queue. */
  private readonly gangs = new Map<string, Gang>();
  private refusal: ShoalError | undefined;

  constructor(
    private readonly record: JobRecord,
    public setup: EvaluatorSetup,
    readonly events: EvaluatorEvents,
    private readonly services: JobServices,
  ) {}

  describeWait(): string | undefined {
    const [first] = this.gangs.values();
    return first && this.services.allocator.describeWait(first.requestId);
  }

  knows(id: string): boolean {
    return this.gangs.has(id) || this.services.processes.has(this.record.id, id);
  }

  /** Resolves once the grant is durable. */
  async launch(evaluatorIds: readonly string[], wanted: Omit<PlacedRequest, 'count'>): Promise<void> {
    const { allocator, processes, records, note } = this.services;
    const { id: jobId, settings } = this.record;
    const { ids, request } = checkParams('launch', { ids: evaluatorIds, request: wanted });
    const repeated = ids.find((id) => this.knows(id));
    if (repeated) return this.gangs.get(repeated)?.granted.promise ?? records.durable();
    if (this.refusal) throw this.refusal;
    if (processes.countOf(jobId) + this.gangs.size + ids.length > LIMITS.evaluatorsPerJob) {
      throw new ShoalError('LIMIT_EXCEEDED', `a job may have at most ${LIMITS.evaluatorsPerJob} evaluators`);
    }

    const { hosts, locations, offer } = request;
    const each = {
      cpus: request.cpus ?? settings.evaluator?.cpus ?? DEFAULT_EVALUATOR.cpus,
      memoryMb: request.memoryMb ?? settings.evaluator?.memoryMb ?? DEFAULT_EVALUATOR.memoryMb,
    };
    const demand = {
      jobId,
      priority: settings.priority ?? 0,
      count: ids.length,
      each,
      hosts,
      locations,
      native: settings.native,
    };
    const start = (holdings: Holding[]): Promise<void> => processes.start(ids, holdings, request.memoryMb);
    if (offer) return start(allocator.accept(demand, offer.id, offer.refuseMs));

    const gang = { ids, granted: deferred(), requestId: '' };
    gang.requestId = allocator.request(demand, {
      granted: (holdings) => {
        this.dequeue(gang);
        start(holdings).then(gang.granted.resolve, gang.granted.reject);
      },
      refused: (error) => this.refuse(gang, error),
      notice: (text) => note(jobId, text),
    });
    for (const id of ids) this.gangs.set(id, gang);
    return gang.granted.promise;
  }

  /** A gang is all or nothing, so one that is still in the queue goes whole. */
  kill(id: string): void {
    const { processes } = this.services;
    const gang = this.gangs.get(id);
    if (gang) this.refuse(gang, new ShoalError('ABORTED', `${id} was no longer wanted`));
    if (processes.has(this.record.id, id)) processes.kill(this.record.id, id);
    else this.events.exit(id, CANCELLED);
  }

  offers(given: OfferCommand): void {
    const { allocator } = this.services;
    const { id } = this.record;
    const command = checkParams('offers', given);
    if (command.type === 'decline') allocator.decline(id, command.id, command.refuseMs);
    else if (command.type === 'unsubscribe' || this.refusal) allocator.unsubscribe(id);
    else allocator.subscribe(id, (event) => this.events.offer?.(event));
  }

  redirect(move: DriverMove): void {
    this.setup = { ...this.setup, boot: { ...this.setup.boot, ...move } };
    this.events.moved?.();
  }

  /** Drops the requests and offers, and takes no more. */
  withdraw(refusal: ShoalError): void {
    this.refusal ??= refusal;
    this.services.allocator.unsubscribe(this.record.id);
    for (const gang of this.gangs.values()) this.refuse(gang, refusal);
  }

  /** The job's end takes the evaluators with it. */
  async close(): Promise<void> {}

  private refuse(gang: Gang, error: ShoalError): void {
    this.services.allocator.cancel(gang.requestId);
    this.dequeue(gang);
    gang.granted.reject(error);
  }

  private dequeue({ ids }: Gang): void {
    for (const id of ids) this.gangs.delete(id);
  }
}
