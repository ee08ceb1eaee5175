import { ShoalError, Watchdog } from '@shoal/base';
import { canRun, type NativeCode, platformMismatch } from '@shoal/bundle';
import type { Logger } from '@shoal/driver';
import { LIMITS } from '../limits.ts';
import type { PeerConnection, ToWorker } from '../protocol/messages.ts';
import type { Params } from '../protocol/schemas.ts';
import type { LostWorker, WorkerSummary } from '../protocol/views.ts';
import type { Allocator } from '../scheduling/allocator.ts';
import type { WorkerSpec } from '../scheduling/ledger.ts';
import { describeResources, total } from '../scheduling/resources.ts';
import type { ProcessTable } from './process-table.ts';
import type { Records } from './records.ts';

const PREFIX = 'worker/';
const LOST_KEY = 'lost-workers';
const KEPT_LOSSES = { count: 20, ms: 86_400_000 };
/** A live worker dials again at once, so the timeout after a closed link is far shorter than that for silence. */
const REDIAL_MS = 2000;

interface WorkerRecord extends WorkerSpec {
  readonly principal: string;
  readonly address: string;
  readonly registeredAt: number;
}

interface WorkerEntry {
  readonly record: WorkerRecord;
  connection?: PeerConnection<ToWorker>;
  leaving?: boolean;
  watchdog?: Watchdog;
}

export interface WorkerRegistryServices {
  readonly records: Records;
  readonly allocator: Allocator;
  readonly processes: ProcessTable;
  readonly logger: Logger;
  readonly workerTimeoutMs: number;
}

/** The workers. One without a link is out of the ledger at once, and its processes are given up a little later. */
export class WorkerRegistry {
  private readonly workers = new Map<string, WorkerEntry>();

  constructor(private readonly services: WorkerRegistryServices) {
    for (const record of services.records.list<WorkerRecord>(PREFIX)) {
      const worker = { record };
      this.workers.set(record.id, worker);
      this.awaitReturn(worker, services.workerTimeoutMs, 'it did not come back after a change of master');
    }
  }

  addressOf(workerId: string): string {
    return this.workers.get(workerId)?.record.address ?? '';
  }

  send(workerId: string, message: ToWorker): void {
    this.workers.get(workerId)?.connection?.send(message);
  }

  register(principal: string, connection: PeerConnection<ToWorker>, registration: Params<'register'>): void {
    const { records, allocator, processes, logger } = this.services;
    const { id, host, location, capacity, platform, address, leaving } = registration;
    const earlier = this.workers.get(id);
    if (earlier && earlier.record.principal !== principal) {
      throw new ShoalError('UNAUTHORIZED', `worker ${id} belongs to ${earlier.record.principal}`);
    }
    if (!earlier && this.workers.size >= LIMITS.workers) {
      throw new ShoalError('LIMIT_EXCEEDED', `a master takes at most ${LIMITS.workers} workers`);
    }
    earlier?.watchdog?.stop();
    if (earlier?.connection !== connection) earlier?.connection?.close();
    const registeredAt = earlier?.record.registeredAt ?? Date.now();
    const record = { id, host, location, capacity, platform, address, principal, registeredAt };
    this.workers.set(id, { record, connection, leaving });
    if (earlier?.record.address !== address) records.put(PREFIX + id, record);
    if (leaving) allocator.removeWorker(id);
    else allocator.addWorker(record);
    processes.reconcile(id, registration.processes);
    logger.info(`worker ${id} ${earlier ? 'is back' : `joined with ${describeResources(capacity)} at ${location}`}`);
  }

  /** It gets no more work, and keeps what it has. */
  leave(workerId: string): void {
    const worker = this.workers.get(workerId);
    if (worker) worker.leaving = true;
    this.services.allocator.removeWorker(workerId);
  }

  disconnected(workerId: string, connection: PeerConnection<ToWorker>, silent: boolean): void {
    const { allocator, workerTimeoutMs } = this.services;
    const worker = this.workers.get(workerId);
    if (worker?.connection !== connection) return;
    worker.connection = undefined;
    allocator.removeWorker(workerId);
    if (silent) this.lose(worker, `it showed no sign of life for ${workerTimeoutMs} ms`);
    else if (worker.leaving) this.lose(worker, 'it was stopped');
    else this.awaitReturn(worker, Math.min(REDIAL_MS, workerTimeoutMs), 'its link closed');
  }

  /** Throws if there are workers, and none can run the code. */
  requirePlatform(native: readonly NativeCode[] = []): void {
    const records = Array.from(this.workers.values(), ({ record }) => record);
    if (records.length === 0 || records.some(({ platform }) => canRun(native, platform))) return;
    const [{ host, platform = {} }] = records;
    throw platformMismatch(native, `worker ${host}`, platform);
  }

  list(): WorkerSummary[] {
    return Array.from(this.workers.values(), ({ record, connection, leaving }) => {
      const { id, host, location, capacity, platform, registeredAt } = record;
      const placements = this.services.processes.on(id);
      const used = total(placements.map(({ resources }) => resources));
      const state = !connection ? 'away' : leaving ? 'leaving' : 'active';
      return { id, host, location, state, capacity, platform, used, processes: placements.length, registeredAt };
    });
  }

  listLost(): LostWorker[] {
    const kept = this.services.records.get<LostWorker[]>(LOST_KEY) ?? [];
    return kept.filter(({ id, lostAt }) => !this.workers.has(id) && Date.now() - lostAt < KEPT_LOSSES.ms);
  }

  stop(): void {
    for (const { watchdog } of this.workers.values()) watchdog?.stop();
  }

  private awaitReturn(worker: WorkerEntry, timeoutMs: number, reason: string): void {
    worker.watchdog = new Watchdog(timeoutMs, () => this.lose(worker, reason));
  }

  private lose({ record: { id, host }, leaving }: WorkerEntry, reason: string): void {
    const { records, processes, logger } = this.services;
    const loss = { id, host, reason, lostAt: Date.now(), processes: processes.on(id).length };
    if (!leaving) records.put(LOST_KEY, [...this.listLost(), loss].slice(-KEPT_LOSSES.count));
    this.workers.delete(id);
    logger.warn(`worker ${id} has left: ${reason}`);
    processes.lose(id, `was lost with worker ${id}: ${reason}`);
    records.put(PREFIX + id, undefined);
  }
}
