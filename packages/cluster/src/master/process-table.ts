import { encode } from '@shoal/codec';
import { type Exit, NEVER_STARTED } from '@shoal/host';
import type { ProcessKey, StartOrder, ToWorker } from '../protocol/messages.ts';
import type { Allocator } from '../scheduling/allocator.ts';
import type { Holding } from '../scheduling/ledger.ts';
import { howManyFit } from '../scheduling/resources.ts';
import type { Records } from './records.ts';

/** A driver or an evaluator that has been assigned to a worker. */
export interface Placement extends Holding {
  readonly id: string;
  readonly heapMb?: number;
}

interface Entry {
  readonly placement: Placement;
  holding: Holding;
  durable: boolean;
  killRequested: boolean;
}

export interface ProcessOwner {
  orderFor(placement: Placement): StartOrder;
  exited(id: string, exit: Exit): void;
}

export interface ProcessTableServices {
  readonly records: Records;
  readonly allocator: Allocator;
  /** Lost if the worker is away. */
  send(workerId: string, message: ToWorker): void;
  ownerOf(jobId: string): ProcessOwner | undefined;
}

export const CANCELLED: Exit = { ...NEVER_STARTED, status: { state: 'killed', reason: 'cancelled', source: 'master' } };
const PREFIX = 'process/';

/**
 * What should be running where. A process is recorded before its worker hears of it, and a worker remembers it until
 * its end is recorded. So a process that a returning worker does not know has never started, and can start now.
 */
export class ProcessTable {
  /** Since this master began to lead. */
  started = 0;
  private readonly byJob = new Map<string, Map<string, Entry>>();
  private readonly byWorker = new Map<string, Set<Entry>>();

  constructor(private readonly services: ProcessTableServices) {
    for (const placement of services.records.list<Placement>(PREFIX)) this.add(placement, placement).durable = true;
  }

  has(jobId: string, id: string): boolean {
    return this.workerOf(jobId, id) !== undefined;
  }

  workerOf(jobId: string, id: string): string | undefined {
    return this.byJob.get(jobId)?.get(id)?.placement.workerId;
  }

  countOf(jobId: string): number {
    return this.byJob.get(jobId)?.size ?? 0;
  }

  of(jobId: string): Placement[] {
    return Array.from(this.byJob.get(jobId)?.values() ?? [], ({ placement }) => placement);
  }

  on(workerId: string): Placement[] {
    return Array.from(this.byWorker.get(workerId) ?? [], ({ placement }) => placement);
  }

  /** Resolves once the grant is durable. */
  async start(ids: readonly string[], holdings: readonly Holding[], heapMb?: number): Promise<void> {
    const entries = holdings.map((holding, index) => this.add({ ...holding, id: ids[index], heapMb }, holding));
    this.started += entries.length;
    await this.services.records.write(entries.map(({ placement }) => [keyOf(placement), encode(placement)]));
    for (const entry of entries) {
      entry.durable = true;
      this.sendStart(entry);
    }
  }

  kill(jobId: string, id: string): void {
    const entry = this.byJob.get(jobId)?.get(id);
    if (!entry) return;
    entry.killRequested = true;
    if (entry.durable) this.services.send(entry.placement.workerId, { type: 'kill', key: [jobId, id] });
  }

  /** Only the worker that has a process can end it. */
  ended(workerId: string, [jobId, id]: ProcessKey, exit: Exit): void {
    const { records, allocator, ownerOf } = this.services;
    const ofJob = this.byJob.get(jobId);
    const entry = ofJob?.get(id);
    if (!ofJob || entry?.placement.workerId !== workerId) return;
    ofJob.delete(id);
    if (ofJob.size === 0) this.byJob.delete(jobId);
    this.byWorker.get(workerId)?.delete(entry);
    allocator.release(entry.holding);
    // The owner records the exit first, so that no crash can lose both it and the process.
    ownerOf(jobId)?.exited(id, exit);
    records.put(keyOf(entry.placement), undefined);
  }

  /** Has a worker that has just registered start what it lacks, and kill what the table does not have. */
  reconcile(workerId: string, known: readonly ProcessKey[]): void {
    const { allocator, send } = this.services;
    const unmatched = new Map(known.map((key) => [key.join('/'), key]));
    for (const entry of [...(this.byWorker.get(workerId) ?? [])]) {
      const { placement } = entry;
      const free = allocator.ledger.find(workerId)?.free;
      if (free && howManyFit(free, placement.resources) > 0) entry.holding = allocator.ledger.take(placement);
      if (!unmatched.delete(`${placement.jobId}/${placement.id}`)) this.sendStart(entry);
      else if (entry.killRequested) this.kill(placement.jobId, placement.id);
    }
    for (const key of unmatched.values()) send(workerId, { type: 'kill', key });
  }

  lose(workerId: string, reason: string): void {
    const status = { state: 'lost', reason: 'worker-lost', source: 'master' } as const;
    for (const { jobId, id } of this.on(workerId)) {
      this.ended(workerId, [jobId, id], { reason, clean: false, silent: true, status });
    }
    this.byWorker.delete(workerId);
  }

  private sendStart(entry: Entry): void {
    const { placement } = entry;
    const { jobId, id, workerId } = placement;
    if (!entry.durable || this.byJob.get(jobId)?.get(id) !== entry) return;
    const owner = this.services.ownerOf(jobId);
    if (owner && !entry.killRequested) this.services.send(workerId, owner.orderFor(placement));
    else this.ended(workerId, [jobId, id], CANCELLED);
  }

  private add(placement: Placement, holding: Holding): Entry {
    const { jobId, id, workerId } = placement;
    const entry = { placement, holding, durable: false, killRequested: false };
    this.byJob.set(jobId, (this.byJob.get(jobId) ?? new Map()).set(id, entry));
    this.byWorker.set(workerId, (this.byWorker.get(workerId) ?? new Set<Entry>()).add(entry));
    return entry;
  }
}

function keyOf({ jobId, id }: Placement): string {
  return `${PREFIX}${jobId}/${id}`;
}
