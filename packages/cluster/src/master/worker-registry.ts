import { ShoalError, Watchdog } from '@shoal/base';
import type { Logger } from '@shoal/driver';
import { LIMITS } from '../limits.ts';
import type { Registration, ToWorker } from '../protocol/messages.ts';
import type { WorkerSummary } from '../protocol/views.ts';
import type { Allocator } from '../scheduling/allocator.ts';
import type { WorkerSpec } from '../scheduling/ledger.ts';
import { describeResources, total } from '../scheduling/resources.ts';
import type { ProcessTable } from './process-table.ts';
import type { Records } from './records.ts';

const PREFIX = 'worker/';
/** A worker that lives dials again at once, so a closed link needs far less patience than silence. */
const REDIAL_MS = 2000;

export interface WorkerConnection {
  send(message: ToWorker): void;
  close(): void;
}

interface WorkerRecord extends WorkerSpec {
  readonly principal: string;
  readonly address: string;
  readonly registeredAt: number;
}

interface Member {
  readonly record: WorkerRecord;
  connection?: WorkerConnection;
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
  private readonly members = new Map<string, Member>();

  constructor(private readonly services: WorkerRegistryServices) {
    for (const record of services.records.list<WorkerRecord>(PREFIX)) {
      const member = { record };
      this.members.set(record.id, member);
      this.expect(member, services.workerTimeoutMs, 'it did not come back after a change of master');
    }
  }

  addressOf(workerId: string): string {
    return this.members.get(workerId)?.record.address ?? '';
  }

  send(workerId: string, message: ToWorker): void {
    this.members.get(workerId)?.connection?.send(message);
  }

  register(principal: string, connection: WorkerConnection, registration: Registration): void {
    const { records, allocator, processes, logger } = this.services;
    const { id, host, location, capacity, address, leaving } = registration;
    const earlier = this.members.get(id);
    if (earlier && earlier.record.principal !== principal) {
      throw new ShoalError('UNAUTHORIZED', `worker ${id} belongs to ${earlier.record.principal}`);
    }
    if (!earlier && this.members.size >= LIMITS.workers) {
      throw new ShoalError('LIMIT_EXCEEDED', `a master takes at most ${LIMITS.workers} workers`);
    }
    earlier?.watchdog?.stop();
    if (earlier?.connection !== connection) earlier?.connection?.close();
    const registeredAt = earlier?.record.registeredAt ?? Date.now();
    const record = { id, host, location, capacity, address, principal, registeredAt };
    this.members.set(id, { record, connection, leaving });
    if (earlier?.record.address !== address) records.put(PREFIX + id, record);
    if (leaving) allocator.removeWorker(id);
    else allocator.addWorker(record);
    processes.reconcile(id, registration.processes);
    logger.info(`worker ${id} ${earlier ? 'is back' : `joined with ${describeResources(capacity)} at ${location}`}`);
  }

  /** It gets no more work, and keeps what it has. */
  leave(workerId: string): void {
    const member = this.members.get(workerId);
    if (member) member.leaving = true;
    this.services.allocator.removeWorker(workerId);
  }

  disconnected(workerId: string, connection: WorkerConnection, silent: boolean): void {
    const { allocator, workerTimeoutMs } = this.services;
    const member = this.members.get(workerId);
    if (member?.connection !== connection) return;
    member.connection = undefined;
    allocator.removeWorker(workerId);
    if (silent) this.lose(member, `it showed no sign of life for ${workerTimeoutMs} ms`);
    else if (member.leaving) this.lose(member, 'it was stopped');
    else this.expect(member, Math.min(REDIAL_MS, workerTimeoutMs), 'its link closed');
  }

  list(): WorkerSummary[] {
    return Array.from(this.members.values(), ({ record, connection, leaving }) => {
      const { id, host, location, capacity, registeredAt } = record;
      const placements = this.services.processes.on(id);
      const used = total(placements.map(({ resources }) => resources));
      const state = !connection ? 'away' : leaving ? 'leaving' : 'active';
      return { id, host, location, state, capacity, used, processes: placements.length, registeredAt };
    });
  }

  stop(): void {
    for (const { watchdog } of this.members.values()) watchdog?.stop();
  }

  private expect(member: Member, patienceMs: number, reason: string): void {
    member.watchdog = new Watchdog(patienceMs, () => this.lose(member, reason));
  }

  private lose({ record: { id } }: Member, reason: string): void {
    const { records, processes, logger } = this.services;
    this.members.delete(id);
    logger.warn(`worker ${id} has left: ${reason}`);
    processes.lose(id, `was lost with worker ${id}: ${reason}`);
    records.put(PREFIX + id, undefined);
  }
}
