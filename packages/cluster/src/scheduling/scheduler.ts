import { matchesLocation } from '@shoal/base';
import { canRun, type NativeCode } from '@shoal/bundle';
import type { LedgerView, WorkerAccount, WorkerSpec } from './ledger.ts';
import { howManyFit, plus, type Resources } from './resources.ts';

export interface Constraints {
  /** Patterns, of which a worker must match one. */
  readonly locations?: readonly string[];
  /** Host names or worker ids. */
  readonly hosts?: readonly string[];
  /** What a worker's platform must be able to run. */
  readonly native?: readonly NativeCode[];
}

/** A gang: `count` processes, which are granted all together or not at all. */
export interface ResourceRequest extends Constraints {
  readonly id: string;
  readonly jobId: string;
  /** Higher goes first. */
  readonly priority: number;
  readonly arrivedAt: number;
  readonly count: number;
  readonly each: Resources;
  readonly isDriver?: boolean;
}

/** A scheduler's answer to a request. If the workers have no room for it, the master fails the request. */
export interface Grant {
  readonly requestId: string;
  /** One for each process of the gang. */
  readonly workerIds: readonly string[];
}

/** Decides who goes next, and where. It holds no sockets and reads no clock. */
export interface Scheduler {
  enqueue(request: ResourceRequest): void;
  cancel(requestId: string): void;
  /**
   * Called after every change, and a few times a second. Each grant is entered in the ledger before the next is asked
   * for, so a generator always sees what is really free. A granted request has left the queue.
   */
  grants(ledger: LedgerView, now: number): Iterable<Grant>;
}

/** Whether a request's locations, hosts and native code allow this worker. It does not look at what is free. */
export function mayUse(
  { locations, hosts, native }: Constraints,
  { id, host, location, platform }: WorkerSpec,
): boolean {
  if (!canRun(native, platform)) return false;
  if (hosts && !hosts.includes(host) && !hosts.includes(id)) return false;
  return locations?.some((pattern) => matchesLocation(pattern, location)) ?? true;
}

/** A queued request is looked at in every round, and matching a location takes far longer than the rest. */
const eligibility = new WeakMap<readonly WorkerAccount[], WeakMap<Constraints, readonly WorkerAccount[]>>();

export function eligibleWorkers(request: Constraints, { workers }: LedgerView): readonly WorkerAccount[] {
  if (!request.hosts && !request.locations && !request.native) return workers;
  const known = eligibility.get(workers) ?? new WeakMap();
  if (!known.has(request)) {
    const hosts = request.hosts && new Set(request.hosts);
    const verdicts = new Map<string, boolean>();
    const isEligible = (worker: WorkerAccount): boolean => {
      if (hosts && !hosts.has(worker.host) && !hosts.has(worker.id)) return false;
      if (!canRun(request.native, worker.platform)) return false;
      if (!verdicts.has(worker.location)) verdicts.set(worker.location, mayUse(request, worker));
      return verdicts.get(worker.location) as boolean;
    };
    eligibility.set(workers, known.set(request, workers.filter(isEligible)));
  }
  return known.get(request) as readonly WorkerAccount[];
}

/** Whether the whole gang would fit if each worker had `roomOn(worker)`. */
export function gangFits(
  { count, each }: ResourceRequest,
  workers: readonly WorkerAccount[],
  roomOn: (worker: WorkerAccount) => Resources,
): boolean {
  let places = 0;
  for (const worker of workers) {
    places += howManyFit(roomOn(worker), each);
    if (places >= count) return true;
  }
  return false;
}

/** Whether today's workers could meet the request if they ran nothing else than its job's driver. */
export function isPlaceable(request: ResourceRequest, ledger: LedgerView): boolean {
  const driver = ledger.driverOf(request.jobId);
  return gangFits(request, eligibleWorkers(request, ledger), ({ id, capacity }) =>
    id === driver?.workerId ? plus(capacity, driver.resources, -1) : capacity,
  );
}
