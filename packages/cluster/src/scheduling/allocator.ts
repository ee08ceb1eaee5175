import { messageOf, ShoalError } from '@shoal/base';
import type { OfferEvent } from '@shoal/driver';
import { DriverGate } from './driver-gate.ts';
import { type Holding, Ledger, type WorkerAccount, type WorkerSpec } from './ledger.ts';
import { DEFAULT_REFUSE_MS, OfferBook, type OpenOffer } from './offer-book.ts';
import { describeResources, howManyFit } from './resources.ts';
import {
  eligibleWorkers,
  type Grant,
  gangFits,
  isPlaceable,
  mayUse,
  type ResourceRequest,
  type Scheduler,
} from './scheduler.ts';
import { findStalemate } from './stalemate.ts';

/** A wait this long is worth a line in the job's log. */
const LONG_WAIT_MS = 10_000;

export type Demand = Omit<ResourceRequest, 'id' | 'arrivedAt'>;

export interface Requester {
  granted(holdings: Holding[]): void;
  refused(error: ShoalError): void;
  /** Says why the request is still in the queue. */
  notice(text: string): void;
}

export interface AllocatorOptions {
  readonly scheduler: Scheduler;
  readonly offerLifetimeMs: number;
  /** How long a request that no worker could meet waits for one to join. */
  readonly unplaceableMs: number;
  readonly now: () => number;
  /** Something has happened that calls for a `step`. */
  readonly changed: () => void;
}

interface Waiting {
  readonly request: ResourceRequest;
  readonly requester: Requester;
  /** The version of the set of workers that `unplaceableSince` was worked out for. */
  checked?: number;
  /** And the job's driver at that time. */
  checkedBeside?: Holding;
  stalemateSince?: number;
  unplaceableSince?: number;
  noticed?: string;
}

/** Requests and offers over one ledger. Requests come first: an offer that stands in a request's way is rescinded. */
export class Allocator {
  readonly ledger = new Ledger();
  private readonly gate = new DriverGate(this.ledger);
  private readonly offers: OfferBook;
  private readonly waiting = new Map<string, Waiting>();
  private readonly listeners = new Map<string, (event: OfferEvent) => void>();
  private lastNumber = 0;
  private workersVersion = 0;

  constructor(private readonly options: AllocatorOptions) {
    this.offers = new OfferBook(this.ledger, options.offerLifetimeMs, `offer-${options.now().toString(36)}`);
  }

  get queued(): number {
    return this.waiting.size;
  }

  addWorker(worker: WorkerSpec): void {
    this.removeWorker(worker.id);
    this.ledger.addWorker(worker);
  }

  removeWorker(workerId: string): void {
    this.tellRescinded(this.offers.rescind((offer) => offer.workerId === workerId));
    this.ledger.removeWorker(workerId);
    this.workersVersion++;
    this.options.changed();
  }

  release(holding: Holding): void {
    this.ledger.release(holding);
    this.options.changed();
  }

  /** Returns the id to cancel it by. */
  request(demand: Demand, requester: Requester): string {
    const request = { ...demand, id: `request-${++this.lastNumber}`, arrivedAt: this.options.now() };
    if (!this.gate.holdBack(request)) this.options.scheduler.enqueue(request);
    this.waiting.set(request.id, { request, requester });
    this.options.changed();
    return request.id;
  }

  cancel(requestId: string): void {
    if (this.waiting.delete(requestId) && !this.gate.holds(requestId)) this.options.scheduler.cancel(requestId);
    this.gate.forget(requestId);
    this.options.changed();
  }

  describeWait(requestId: string): string | undefined {
    const waiting = this.waiting.get(requestId);
    if (!waiting) return undefined;
    const { request } = waiting;
    if (this.isUnplaceable(waiting)) return `waiting for more workers: ${this.describeUnplaceable(request)}`;
    if (this.gate.holds(requestId)) return 'waiting for another job to end: more drivers would crowd out evaluators';
    return `waiting for ${describeDemand(request)}, which others are using`;
  }

  /** Every offer made to the job before is void. */
  subscribe(jobId: string, listener: (event: OfferEvent) => void): void {
    this.unsubscribe(jobId);
    listener({ type: 'reset' });
    this.listeners.set(jobId, listener);
    this.offers.subscribe(jobId);
  }

  unsubscribe(jobId: string): void {
    this.listeners.delete(jobId);
    this.offers.unsubscribe(jobId);
    this.options.changed();
  }

  decline(jobId: string, offerId: string, refuseMs = DEFAULT_REFUSE_MS): void {
    this.offers.answer(jobId, offerId, this.options.now() + refuseMs);
    this.options.changed();
  }

  /** What the demand leaves of the offer goes back to the pool. So does all of it, if the demand does not fit. */
  accept(demand: Demand, offerId: string, refuseMs = 0): Holding[] {
    const offer = this.offers.answer(demand.jobId, offerId, this.options.now() + refuseMs);
    if (!offer) throw new ShoalError('OFFER_RESCINDED', `${offerId} has expired or was rescinded`);
    this.options.changed();
    const worker = this.ledger.find(offer.workerId) as WorkerAccount;
    if (howManyFit(offer.resources, demand.each) < demand.count || !mayUse(demand, worker)) {
      const offered = `${describeResources(offer.resources)} on ${worker.host}`;
      throw new ShoalError('UNPLACEABLE', `an offer of ${offered} has no room for ${describeDemand(demand)}`);
    }
    return this.hold(demand, Array(demand.count).fill(worker.id));
  }

  /** Grants what can be granted, and offers the rest. */
  step(): void {
    this.grant();
    if (this.listeners.size === 0) return;
    let wanted = this.wantedWorkers();
    const inTheWay = this.offers.rescind(({ workerId }) => wanted.has(workerId));
    if (inTheWay.length > 0) {
      this.tellRescinded(inTheWay);
      this.grant();
      wanted = this.wantedWorkers();
    }
    for (const offer of this.offers.makeOffers(this.options.now(), ({ id }) => !wanted.has(id))) {
      const { id, jobId, workerId, resources } = offer;
      const { host, location } = this.ledger.find(workerId) as WorkerAccount;
      this.listeners.get(jobId)?.({ type: 'offer', id, host, location, ...resources });
    }
  }

  /** A `step`, and all that depends on time alone. */
  tick(): void {
    const now = this.options.now();
    this.tellRescinded(this.offers.expire(now));
    this.step();
    for (const [id, waiting] of this.waiting) {
      const { request, requester } = waiting;
      const unplaceable = this.isUnplaceable(waiting);
      if (unplaceable && now - (waiting.unplaceableSince as number) >= this.options.unplaceableMs) {
        this.cancel(id);
        requester.refused(new ShoalError('UNPLACEABLE', this.describeUnplaceable(request)));
      } else if (unplaceable || now - request.arrivedAt >= LONG_WAIT_MS) {
        const kind = unplaceable ? 'unplaceable' : 'long';
        if (waiting.noticed !== kind) requester.notice(this.describeWait(id) as string);
        waiting.noticed = kind;
      }
    }
    this.breakStalemate(now);
  }

  /** A request that is unplaceable ends by itself, so while there is one its job may yet make room. */
  private breakStalemate(now: number): void {
    const placeable = [...this.waiting.values()].flatMap((it) => (this.isUnplaceable(it) ? [] : it.request));
    for (const [rank, request] of findStalemate(placeable, this.ledger).entries()) {
      const waiting = this.waiting.get(request.id) as Waiting;
      const problem = `the drivers of other waiting jobs leave no room for ${describeDemand(request)}`;
      if (waiting.stalemateSince === undefined) waiting.requester.notice(`waiting for more workers: ${problem}`);
      waiting.stalemateSince ??= now;
      if (rank > 0 || now - waiting.stalemateSince < this.options.unplaceableMs) continue;
      this.cancel(request.id);
      waiting.requester.refused(new ShoalError('UNPLACEABLE', problem));
      return;
    }
  }

  /** Those that a waiting request could use. */
  private wantedWorkers(): Set<string> {
    const wanted = new Set<string>();
    for (const waiting of this.waiting.values()) {
      if (wanted.size === this.ledger.workers.length) break;
      if (this.isUnplaceable(waiting) || this.gate.holds(waiting.request.id)) continue;
      for (const { id, capacity } of eligibleWorkers(waiting.request, this.ledger)) {
        if (howManyFit(capacity, waiting.request.each) > 0) wanted.add(id);
      }
    }
    return wanted;
  }

  private grant(): void {
    if (this.waiting.size === 0) return;
    const placeable = (id: string): boolean => !this.isUnplaceable(this.waiting.get(id) as Waiting);
    for (const request of this.gate.release(placeable)) this.options.scheduler.enqueue(request);
    for (const grant of this.options.scheduler.grants(this.ledger, this.options.now())) this.applyGrant(grant);
  }

  /** The scheduler may be the user's own, so nothing is taken on trust. */
  private applyGrant({ requestId, workerIds }: Grant): void {
    const waiting = this.waiting.get(requestId);
    if (!waiting) return;
    const { request, requester } = waiting;
    this.waiting.delete(requestId);
    this.gate.forget(requestId);
    let holdings: Holding[];
    try {
      if (workerIds.length !== request.count) throw new Error(`it named ${workerIds.length} places`);
      const barred = workerIds.find((id) => !mayUse(request, this.ledger.find(id) ?? missing(id)));
      if (barred) throw new Error(`the request may not use ${barred}`);
      holdings = this.hold(request, workerIds);
    } catch (error) {
      const problem = `the scheduler made a bad grant of ${describeDemand(request)}: ${messageOf(error)}`;
      requester.refused(new ShoalError('UNPLACEABLE', problem));
      return;
    }
    requester.granted(holdings);
  }

  private hold({ jobId, each: resources, isDriver }: Demand, workerIds: readonly string[]): Holding[] {
    const since = this.options.now();
    const holdings = workerIds.map((workerId) => ({ jobId, workerId, resources, since, isDriver }));
    try {
      return holdings.map((holding) => this.ledger.take(holding));
    } catch (error) {
      for (const holding of holdings) this.ledger.release(holding);
      throw error;
    }
  }

  private isUnplaceable(waiting: Waiting): boolean {
    const driver = this.ledger.driverOf(waiting.request.jobId);
    if (waiting.checked !== this.workersVersion || waiting.checkedBeside !== driver) {
      waiting.checked = this.workersVersion;
      waiting.checkedBeside = driver;
      const placeable = isPlaceable(waiting.request, this.ledger);
      waiting.unplaceableSince = placeable ? undefined : (waiting.unplaceableSince ?? this.options.now());
    }
    return waiting.unplaceableSince !== undefined;
  }

  private describeUnplaceable(request: ResourceRequest): string {
    const { workers, capacity } = this.ledger;
    const count = workers.length === 1 ? '1 worker' : `${workers.length} workers`;
    const pool = workers.length === 0 ? 'no workers' : `${count} with ${describeResources(capacity)} in all`;
    const wouldFit = gangFits(request, eligibleWorkers(request, this.ledger), ({ capacity }) => capacity);
    const beside = wouldFit ? " beside the job's driver" : '';
    return `even when idle, the cluster cannot hold ${describeDemand(request)}${beside}. It has ${pool}`;
  }

  private tellRescinded(offers: readonly OpenOffer[]): void {
    for (const { jobId, id } of offers) this.listeners.get(jobId)?.({ type: 'rescind', id });
  }
}

function describeDemand({ count, each, hosts, locations, native }: Demand): string {
  const where = [
    hosts && ` on ${hosts.join(' or ')}`,
    locations && ` at ${locations.join(' or ')}`,
    native && ` on a platform that runs ${native.map(({ name }) => name).join(' and ')}`,
  ];
  return `${count} × ${describeResources(each)}${where.filter(Boolean).join('')}`;
}

function missing(workerId: string): never {
  throw new Error(`there is no worker ${workerId}`);
}
