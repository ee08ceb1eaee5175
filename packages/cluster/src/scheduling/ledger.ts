import { getOrInsert, ShoalError } from '@shoal/base';
import type { Platform } from '@shoal/bundle';
import { describeResources, howManyFit, NOTHING, plus, type Resources } from './resources.ts';

export interface WorkerSpec {
  readonly id: string;
  readonly host: string;
  readonly location: string;
  readonly capacity: Resources;
  readonly platform?: Platform;
}

/** A worker as a scheduler sees it. */
export interface WorkerAccount extends WorkerSpec {
  /** Its capacity, less all that is held on it. */
  readonly free: Resources;
}

/** Resources that a job has on one worker: those of a process, or of an offer. */
export interface Holding {
  readonly jobId: string;
  readonly workerId: string;
  readonly resources: Resources;
  /** When it was taken, on the clock that the scheduler is given. */
  readonly since: number;
  readonly isDriver?: boolean;
}

/** What a scheduler may read. */
export interface LedgerView {
  /** A new array whenever a worker comes or goes. */
  readonly workers: readonly WorkerAccount[];
  readonly capacity: Resources;
  holdingsOf(jobId: string): ReadonlySet<Holding>;
  usageOf(jobId: string): Resources;
  driverOf(jobId: string): Holding | undefined;
}

interface Account extends WorkerAccount {
  free: Resources;
  readonly holdings: Set<Holding>;
}

const NO_HOLDINGS: ReadonlySet<Holding> = new Set();

/** Who has what. Requests and offers both draw on it, and it refuses to give anything out twice. */
export class Ledger implements LedgerView {
  workers: readonly Account[] = [];
  capacity = NOTHING;
  /** By job. */
  readonly drivers = new Map<string, Holding>();
  private readonly accounts = new Map<string, Account>();
  private readonly jobs = new Map<string, { usage: Resources; readonly holdings: Set<Holding> }>();

  find(workerId: string): WorkerAccount | undefined {
    return this.accounts.get(workerId);
  }

  addWorker({ id, host, location, capacity, platform }: WorkerSpec): void {
    this.removeWorker(id);
    const account = { id, host, location, capacity, platform, free: capacity, holdings: new Set<Holding>() };
    this.accounts.set(id, account);
    this.workers = [...this.workers, account];
    this.capacity = plus(this.capacity, capacity);
  }

  /** Its holdings go with it. */
  removeWorker(workerId: string): void {
    const account = this.accounts.get(workerId);
    if (!account) return;
    for (const holding of account.holdings) this.release(holding);
    this.accounts.delete(workerId);
    this.workers = this.workers.filter((other) => other !== account);
    this.capacity = plus(this.capacity, account.capacity, -1);
  }

  take(holding: Holding): Holding {
    const { jobId, workerId, resources } = holding;
    const account = this.accounts.get(workerId);
    if (!account || howManyFit(account.free, resources) < 1) {
      throw new ShoalError('UNPLACEABLE', `worker ${workerId} does not have ${describeResources(resources)} free`);
    }
    const job = getOrInsert(this.jobs, jobId, () => ({ usage: NOTHING, holdings: new Set<Holding>() }));
    account.free = plus(account.free, resources, -1);
    account.holdings.add(holding);
    job.usage = plus(job.usage, resources);
    job.holdings.add(holding);
    if (holding.isDriver) this.drivers.set(jobId, holding);
    return holding;
  }

  /** Does nothing the second time. */
  release(holding: Holding): void {
    const account = this.accounts.get(holding.workerId);
    const job = this.jobs.get(holding.jobId);
    if (!account?.holdings.delete(holding) || !job) return;
    account.free = plus(account.free, holding.resources);
    job.usage = plus(job.usage, holding.resources, -1);
    job.holdings.delete(holding);
    if (this.driverOf(holding.jobId) === holding) this.drivers.delete(holding.jobId);
    if (job.holdings.size === 0) this.jobs.delete(holding.jobId);
  }

  holdingsOf(jobId: string): ReadonlySet<Holding> {
    return this.jobs.get(jobId)?.holdings ?? NO_HOLDINGS;
  }

  driverOf(jobId: string): Holding | undefined {
    return this.drivers.get(jobId);
  }

  holdsOnlyDrivers(): boolean {
    for (const [jobId, { holdings }] of this.jobs) if (holdings.size > 1 || !this.drivers.has(jobId)) return false;
    return true;
  }

  usageOf(jobId: string): Resources {
    return this.jobs.get(jobId)?.usage ?? NOTHING;
  }
}
