import type { Holding, Ledger, WorkerAccount } from './ledger.ts';
import { howManyFit, LEAST_CPUS } from './resources.ts';

/** Less than this could not hold an evaluator. */
const SMALLEST_OFFER = { cpus: LEAST_CPUS, memoryMb: 16 };
export const DEFAULT_REFUSE_MS = 1000;

export interface OpenOffer extends Holding {
  readonly id: string;
}

/**
 * Offers each worker's free resources to the subscribed job with the smallest dominant share: the larger of its share
 * of the cpus and its share of the memory. An open offer is held in the ledger, and counts towards that share.
 */
export class OfferBook {
  /** For each subscribed job, until when it refuses each worker. */
  private readonly subscribers = new Map<string, Map<string, number>>();
  private readonly open = new Map<string, OpenOffer>();
  private lastNumber = 0;

  /** `prefix` keeps this master's offers apart from those of an earlier one. */
  constructor(
    private readonly ledger: Ledger,
    private readonly lifetimeMs: number,
    private readonly prefix: string,
  ) {}

  subscribe(jobId: string): void {
    if (!this.subscribers.has(jobId)) this.subscribers.set(jobId, new Map());
  }

  unsubscribe(jobId: string): void {
    this.subscribers.delete(jobId);
    this.rescind((offer) => offer.jobId === jobId);
  }

  /** Makes offers of whatever is free on the workers that `isAvailable` allows. */
  makeOffers(now: number, isAvailable: (worker: WorkerAccount) => boolean): OpenOffer[] {
    if (this.subscribers.size === 0) return [];
    const offers: OpenOffer[] = [];
    for (const worker of this.ledger.workers) {
      if (howManyFit(worker.free, SMALLEST_OFFER) === 0) continue;
      const jobId = this.jobWithSmallestShare(worker.id, now);
      if (jobId === undefined || !isAvailable(worker)) continue;
      const id = `${this.prefix}-${++this.lastNumber}`;
      const offer = { id, jobId, workerId: worker.id, resources: worker.free, since: now };
      this.ledger.take(offer);
      this.open.set(id, offer);
      offers.push(offer);
    }
    return offers;
  }

  /** Frees an offer that its job accepts or declines. Returns undefined if it is no longer open. */
  answer(jobId: string, offerId: string, refuseUntil: number): OpenOffer | undefined {
    const offer = this.open.get(offerId);
    if (offer?.jobId !== jobId) return undefined;
    this.close(offer);
    this.subscribers.get(jobId)?.set(offer.workerId, refuseUntil);
    return offer;
  }

  rescind(isAffected: (offer: OpenOffer) => boolean): OpenOffer[] {
    const offers = [...this.open.values()].filter(isAffected);
    for (const offer of offers) this.close(offer);
    return offers;
  }

  /** An offer that went unanswered counts as declined, so that the next job gets its turn. */
  expire(now: number): OpenOffer[] {
    const offers = [...this.open.values()].filter(({ since }) => now - since >= this.lifetimeMs);
    for (const { jobId, id } of offers) this.answer(jobId, id, now + DEFAULT_REFUSE_MS);
    for (const refusals of this.subscribers.values()) {
      for (const [workerId, until] of refusals) if (until <= now) refusals.delete(workerId);
    }
    return offers;
  }

  private close(offer: OpenOffer): void {
    this.open.delete(offer.id);
    this.ledger.release(offer);
  }

  private jobWithSmallestShare(workerId: string, now: number): string | undefined {
    const { capacity } = this.ledger;
    let chosen: string | undefined;
    let smallest = Number.POSITIVE_INFINITY;
    for (const [jobId, refusals] of this.subscribers) {
      if ((refusals.get(workerId) ?? now) > now) continue;
      const { cpus, memoryMb } = this.ledger.usageOf(jobId);
      const share = Math.max(cpus / capacity.cpus, memoryMb / capacity.memoryMb);
      if (share < smallest) [chosen, smallest] = [jobId, share];
    }
    return chosen;
  }
}
