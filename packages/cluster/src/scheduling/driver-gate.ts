import type { Ledger } from './ledger.ts';
import { DEFAULT_EVALUATOR, howManyFit, plus, type Resources, total } from './resources.ts';
import type { ResourceRequest } from './scheduler.ts';

/**
 * A driver keeps what it has until its evaluators have run, so drivers that filled the cluster would wait for ever.
 * A new job's driver reaches the scheduler only if that leaves the memory of an evaluator for each driver, and a cpu.
 */
export class DriverGate {
  private readonly held = new Map<string, ResourceRequest>();
  /** Let through, and not yet granted. */
  private readonly passed = new Map<string, Resources>();

  constructor(private readonly ledger: Ledger) {}

  /** Returns whether it has to wait here. A restarted driver does not, since others may be waiting for its evaluators. */
  holdBack(request: ResourceRequest): boolean {
    if (!request.isDriver || this.ledger.holdingsOf(request.jobId).size > 0) return false;
    this.held.set(request.id, request);
    return true;
  }

  holds(requestId: string): boolean {
    return this.held.has(requestId);
  }

  /** For a request that was granted or cancelled. */
  forget(requestId: string): void {
    this.held.delete(requestId);
    this.passed.delete(requestId);
  }

  /** Those that may go on now, by priority and then arrival. One that no worker could hold keeps no other back. */
  release(isPlaceable: (requestId: string) => boolean): ResourceRequest[] {
    if (this.held.size === 0) return [];
    const ahead = Array.from(this.ledger.drivers.values(), ({ resources }) => resources);
    for (const [id, each] of this.passed) if (isPlaceable(id)) ahead.push(each);
    let left = plus(this.ledger.capacity, total(ahead), -1);
    const released: ResourceRequest[] = [];
    for (const request of [...this.held.values()].sort((a, b) => b.priority - a.priority)) {
      const { id, each } = request;
      if (!isPlaceable(id)) continue;
      const others = ahead.length + released.length;
      const reserve = {
        cpus: each.cpus > 0 ? DEFAULT_EVALUATOR.cpus : 0,
        memoryMb: (others + 1) * DEFAULT_EVALUATOR.memoryMb,
      };
      if (others > 0 && howManyFit(left, plus(each, reserve)) === 0) break;
      left = plus(left, each, -1);
      this.held.delete(id);
      this.passed.set(id, each);
      released.push(request);
    }
    return released;
  }
}
