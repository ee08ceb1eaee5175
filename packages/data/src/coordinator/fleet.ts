import { type CallOptions, messageOf, watchCall } from '@shoal/base';
import type { Evaluator, EvaluatorRequest, LoadContext } from '@shoal/driver';
import { allocateNear, beyondReach, PREFERENCE_MS, planClaims, type Terms } from './allocation.ts';
import type { Generation, Piece } from './generation.ts';
import { isLoss } from './team.ts';

/** The evaluators of one data set, in rank order. */
export class Fleet {
  /** Replaced, never changed, so that a team can tell whether it is out of date. */
  evaluators: readonly Evaluator[] = [];
  /** Allocations and releases under way. */
  private readonly changes = new Set<Promise<unknown>>();

  constructor(
    private readonly context: LoadContext,
    private readonly terms: Terms,
  ) {}

  allocate(request: EvaluatorRequest & CallOptions): Promise<Evaluator[]> {
    return this.context.allocate(request);
  }

  grow(pieces: readonly Piece[], count: number, signal: AbortSignal): Promise<void> {
    return this.track(
      allocateNear(this, planClaims(pieces, count), this.terms, signal).then((added) => {
        this.evaluators = [...this.evaluators, ...added];
      }),
    );
  }

  /** Survivors take the lost partitions only if no replacement is to be had, since their memory may not suffice. */
  async replaceLost(generations: readonly Generation[], retries: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const lost = this.evaluators.filter((evaluator) => !this.context.isFree(evaluator));
    const survivors = this.evaluators.filter((evaluator) => this.context.isFree(evaluator));
    const missing = generations.flatMap((generation) => generation.missingFrom(survivors));
    const canMakeDo = beyondReach(missing, survivors).length === 0;
    const patience = new AbortController();
    const giveUp = (): void => patience.abort(new Error(`none came within ${PREFERENCE_MS / 1000} s`));
    const timer = canMakeDo ? setTimeout(giveUp, PREFERENCE_MS) : undefined;
    // AbortSignal.any would leak on a signal that lives as long as the data set.
    const unwatch = watchCall(
      { signal },
      () => '',
      () => patience.abort(signal.reason),
    );
    try {
      if (missing.length > 0) await this.grow(missing, lost.length, patience.signal);
    } catch (error) {
      if (!canMakeDo || signal.aborted || this.context.closed) throw error;
      // Hosts often go together, so the replacement may have been put on the next to go.
      if (isLoss(error) && retries > 0) return await this.replaceLost(generations, retries - 1, signal);
      this.context.settings.logger.warn(`a data set goes on without a replacement evaluator: ${messageOf(error)}`);
    } finally {
      clearTimeout(timer);
      unwatch();
    }
    this.release(lost);
  }

  release(evaluators: readonly Evaluator[]): void {
    const released = new Set(evaluators);
    this.evaluators = this.evaluators.filter((evaluator) => !released.has(evaluator));
    for (const evaluator of evaluators)
      void this.track(this.context.release(evaluator, 'its data set no longer needs it'));
  }

  /** Allocations that are under way must have been aborted. */
  async close(): Promise<void> {
    while (this.evaluators.length > 0 || this.changes.size > 0) {
      this.release(this.evaluators);
      await Promise.allSettled(this.changes);
    }
  }

  private async track(change: Promise<void>): Promise<void> {
    this.changes.add(change);
    try {
      await change;
    } finally {
      this.changes.delete(change);
    }
  }
}
