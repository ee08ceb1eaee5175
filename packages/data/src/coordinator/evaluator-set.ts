import { messageOf } from '@shoal/base';
import type { Evaluator, LoadContext } from '@shoal/driver';
import type { TaskAddress } from '@shoal/task';
import { allocateNear, type Constraints, PREFERENCE_MS, planDemands, unplaceableOn } from './allocation.ts';
import type { Generation } from './generation.ts';
import { isLoss, retriesExhausted } from './losses.ts';
import type { PackedPartition } from './partitions.ts';

export interface DataSetOptions {
  readonly task: TaskAddress;
  readonly count: number;
  readonly retries: number;
  readonly constraints: Constraints;
}

/** Partitions that want new evaluators. */
interface Shortage {
  readonly partitions: readonly PackedPartition[];
  readonly count: number;
  /** The present evaluators could take the partitions instead. */
  readonly isOptional: boolean;
}

/** The evaluators of one data set. */
export class EvaluatorSet {
  /** In rank order. Replaced, never changed, so that a group attempt can tell whether it is out of date. */
  all: readonly Evaluator[] = [];
  /** Allocations and releases under way. */
  private readonly changes = new Set<Promise<void>>();

  constructor(
    private readonly driver: LoadContext,
    private readonly options: DataSetOptions,
  ) {}

  /** Adds evaluators for the partitions that none of the present ones may hold. */
  growFor(generation: Generation, signal: AbortSignal): Promise<void> {
    const partitions = unplaceableOn(generation.partitions, this.all);
    const count = Math.ceil((this.options.count * partitions.length) / generation.partitions.length);
    return this.cover(() => ({ partitions, count, isOptional: false }), generation, signal);
  }

  /** Survivors take the lost partitions only if no replacement is to be had, since their memory may not suffice. */
  async replaceLost(generations: readonly Generation[], signal: AbortSignal): Promise<void> {
    let lost: Evaluator[] = [];
    // Hosts often fail together, so each try looks again at who is left.
    const shortage = (): Shortage => {
      lost = this.all.filter((evaluator) => !this.driver.isFree(evaluator));
      const survivors = this.all.filter((evaluator) => !lost.includes(evaluator));
      const partitions = generations.flatMap((generation) => generation.missingFrom(survivors));
      return { partitions, count: lost.length, isOptional: unplaceableOn(partitions, survivors).length === 0 };
    };
    await this.cover(shortage, generations[0], signal);
    this.release(lost);
  }

  /** Asks once for the evaluators that it lacks of `count`. Resolves with whether they came. */
  async regrow(generation: Generation, signal: AbortSignal): Promise<boolean> {
    const { count } = this.options;
    const shortage = { partitions: generation.excess(count), count: count - this.all.length, isOptional: true };
    if (shortage.count <= 0 || shortage.partitions.length === 0) return false;
    return this.track(this.allocate(shortage, signal)).then(
      () => true,
      () => false,
    );
  }

  /** The evaluators beyond `count` that hold nothing of `generation`. */
  surplus({ holders }: Generation): Evaluator[] {
    const idle = this.all.filter((evaluator) => !holders.has(evaluator));
    return idle.slice(0, Math.max(0, this.all.length - this.options.count));
  }

  release(evaluators: readonly Evaluator[]): void {
    this.all = this.all.filter((evaluator) => !evaluators.includes(evaluator));
    for (const evaluator of evaluators)
      void this.track(this.driver.release(evaluator, 'its data set no longer needs it'));
  }

  /** Allocations that are under way must have been aborted. */
  async close(): Promise<void> {
    while (this.all.length > 0 || this.changes.size > 0) {
      this.release(this.all);
      await Promise.allSettled(this.changes);
    }
  }

  /** Retries evaluators that are lost as they start. The loss counts against `loading`, unless they were optional. */
  private async cover(findShortage: () => Shortage, loading: Generation, signal: AbortSignal): Promise<void> {
    for (let tries = 1; ; tries++) {
      signal.throwIfAborted();
      const shortage = findShortage();
      if (shortage.partitions.length === 0) return;
      try {
        return await this.track(this.allocate(shortage, signal));
      } catch (error) {
        if (signal.aborted || this.driver.closed) throw error;
        if (isLoss(error)) {
          const losses = shortage.isOptional ? tries : ++loading.losses;
          if (losses <= this.options.retries) continue;
          if (!shortage.isOptional) throw retriesExhausted('loading', losses, error as Error);
        }
        if (!shortage.isOptional) throw error;
        this.driver.settings.logger.warn(`a data set goes on without a replacement evaluator: ${messageOf(error)}`);
        return;
      }
    }
  }

  private async allocate({ partitions, count, isOptional }: Shortage, signal: AbortSignal): Promise<void> {
    const demands = planDemands(partitions, count);
    const limits = { signal, timeoutMs: isOptional ? PREFERENCE_MS : undefined };
    const added = await allocateNear(this.driver, demands, this.options.constraints, limits);
    this.all = [...this.all, ...added];
  }

  private track(change: Promise<void>): Promise<void> {
    this.changes.add(change);
    return change.finally(() => this.changes.delete(change));
  }
}
