import {
  abortError,
  type CallOptions,
  checkCallOptions,
  checkDuration,
  checkOptionNames,
  deferred,
  interruptible,
  ShoalError,
} from '@shoal/base';
import { reviveError } from '@shoal/wire';
import type { OfferEvent, PlacedRequest, Provider } from '../runtimes/runtime.ts';
import type { Evaluator, EvaluatorRequest, Offer } from '../types.ts';

export function noOffers(): ShoalError {
  return new ShoalError('INVALID_ARGUMENT', 'only a cluster makes offers: use `shoal submit` or the cluster() runtime');
}

/** The offers that a cluster makes to one job. The job is subscribed for as long as it loops over them. */
export class OfferFeed {
  private readonly open = new Map<string, AbortController>();
  private readonly unseen: Offer[] = [];
  private arrival = deferred();
  private subscribed = false;
  private failure: Error | undefined;

  /** `sender` returns nothing for a runtime that makes no offers. */
  constructor(
    private readonly sender: () => Provider['offers'],
    private readonly allocate: (request: EvaluatorRequest, offer: PlacedRequest['offer']) => Promise<Evaluator[]>,
  ) {}

  /** `timeoutMs` bounds each wait for the next offer. */
  async *offers(options: CallOptions = {}): AsyncGenerator<Offer> {
    checkCallOptions(options);
    const command = this.sender();
    if (!command) throw noOffers();
    if (this.subscribed) throw new ShoalError('INVALID_ARGUMENT', 'a job may loop over its offers only once at a time');
    this.subscribed = true;
    command({ type: 'subscribe' });
    try {
      for (;;) {
        if (this.failure) throw this.failure;
        if (options.signal?.aborted) throw abortError(options.signal);
        const offer = this.unseen.shift();
        if (!offer) await interruptible(this.awaitOpenOffer(), options, () => 'waiting for an offer');
        else if (!offer.rescinded.aborted) yield offer;
      }
    } finally {
      this.subscribed = false;
      this.unseen.length = 0;
      this.hear({ type: 'reset' });
      command({ type: 'unsubscribe' });
    }
  }

  hear(event: OfferEvent): void {
    if (event.type === 'offer') {
      if (this.subscribed) this.unseen.push(this.toOffer(event));
    } else if (event.type === 'rescind') this.rescind(event.id);
    else if (event.type === 'reset') for (const id of this.open.keys()) this.rescind(id);
    else this.fail(reviveError(event.error));
    this.arrival.resolve();
    this.arrival = deferred();
  }

  fail(error: Error): void {
    this.failure ??= error;
    this.hear({ type: 'reset' });
  }

  /** An offer that is rescinded before it is seen must not end the wait, or that would start its timeout again. */
  private async awaitOpenOffer(): Promise<void> {
    do await this.arrival.promise;
    while (this.subscribed && !this.failure && this.unseen.every(({ rescinded }) => rescinded.aborted));
  }

  private rescind(id: string): void {
    this.open.get(id)?.abort(new ShoalError('OFFER_RESCINDED', `${id} has expired or was rescinded`));
    this.open.delete(id);
  }

  private toOffer({ id, host, location, cpus, memoryMb }: Extract<OfferEvent, { type: 'offer' }>): Offer {
    const rescinder = new AbortController();
    this.open.set(id, rescinder);
    return {
      ...{ host, location, cpus, memoryMb },
      rescinded: rescinder.signal,
      accept: async (request, options) => {
        const refuseMs = refuseMsOf(options);
        rescinder.signal.throwIfAborted();
        if (!this.open.delete(id)) throw new ShoalError('INVALID_ARGUMENT', `${id} has been answered already`);
        return this.allocate(request, { id, refuseMs }).catch((error) => {
          // The cluster may never have heard of a request that was refused here.
          this.sender()?.({ type: 'decline', id, refuseMs: 0 });
          throw error;
        });
      },
      decline: (options) => {
        const refuseMs = refuseMsOf(options);
        if (this.open.delete(id)) this.sender()?.({ type: 'decline', id, refuseMs });
      },
    };
  }
}

function refuseMsOf(options: { refuseMs?: number } = {}): number | undefined {
  checkOptionNames(options, ['refuseMs']);
  checkDuration('refuseMs', options.refuseMs);
  return options.refuseMs;
}
