/**
 * Keeps a data set's partitions loaded, through one group attempt after another. It does no I/O of its own.
 *
 *   new → loading → serving
 *           ↑  ↓      ↓
 *          regrouping ←      after a loss, or when the evaluators change
 *
 * A reload or a replacement loads beside the current generation, so the state stays `serving`. Every state may go to `closed`.
 */
import { type Deferred, deferred, interruptible, messageOf, ShoalError } from '@shoal/base';
import type { Evaluator, LoadContext } from '@shoal/driver';
import { counted } from '@shoal/status';
import type { Origin } from './checkpoints.ts';
import { type DataSetOptions, EvaluatorSet } from './evaluator-set.ts';
import { Generation } from './generation.ts';
import { GroupAttempt } from './group-attempt.ts';
import { isLoss, retriesExhausted } from './losses.ts';
import type { PackedPartition, Replacement } from './partitions.ts';
import { Progress } from './progress.ts';
import type { QueryQueue } from './query-queue.ts';
import { Runaways } from './runaways.ts';

/** A data set that lacks evaluators asks for them again after pauses that double. */
const REGROW_MS = { first: 10_000, most: 300_000 };

type State =
  | { readonly name: 'loading' | 'serving'; readonly attempt: GroupAttempt }
  | { readonly name: 'new' | 'regrouping' | 'closed'; readonly attempt?: undefined };

export class Coordinator {
  private state: State = { name: 'new' };
  /** What queries see. */
  private current: Generation | undefined;
  /** What is being loaded to take its place. */
  private incoming: Generation | undefined;
  /** Set from a loss until the state is `serving` again. */
  private recovery: { readonly done: Deferred<void>; readonly progress: Progress } | undefined;
  private reloads = 0;
  private regrowTimer: NodeJS.Timeout | undefined;
  private lastGeneration = 0;
  private lastInstall: Promise<unknown> = Promise.resolve();
  private readonly killed = new WeakSet<Evaluator>();
  private readonly runaways: Runaways;
  private readonly evaluatorSet: EvaluatorSet;
  private readonly closer = new AbortController();
  /** Aborts, with the error that queries get, when the data set is closed or has failed. */
  readonly signal: AbortSignal = this.closer.signal;

  constructor(
    private readonly driver: LoadContext,
    private readonly queries: QueryQueue,
    private readonly options: DataSetOptions,
  ) {
    this.evaluatorSet = new EvaluatorSet(driver, options);
    this.runaways = new Runaways(queries);
  }

  get evaluators(): readonly Evaluator[] {
    return this.evaluatorSet.all;
  }

  /** What queries see, in terms that a restarted driver would use too. */
  get version(): Omit<Origin, 'initial'> {
    return { data: JSON.stringify([this.options.task, this.current?.digest]), reloads: this.reloads };
  }

  /** How far the loading of `generation` is. */
  describe(generation = this.incoming): string {
    const { attempt } = this.state;
    if (!attempt || !generation) return 'waiting for evaluators';
    return `${attempt.countLoaded(generation)} of ${counted(generation.partitions.length, 'partition')}`;
  }

  /** Loads `partitions` and switches queries to them. `signal` must abort when `this.signal` does. */
  load(partitions: readonly PackedPartition[], signal: AbortSignal): Promise<void> {
    return this.inTurn(signal, async (number) => new Generation(number, partitions));
  }

  /** As `load`. The other partitions are those that earlier calls have left. */
  replace(replacements: readonly Replacement[], signal: AbortSignal): Promise<void> {
    return this.inTurn(signal, async (number) =>
      replacements.length > 0 ? this.current?.withReplacements(number, replacements) : undefined,
    );
  }

  close(reason: Error): Promise<void> {
    if (this.state.name !== 'closed') {
      this.endAttempt('closed');
      this.closer.abort(reason);
      this.queries.close(reason);
      this.recovery?.progress.stop();
      clearTimeout(this.regrowTimer);
    }
    return this.evaluatorSet.close();
  }

  private get generations(): Generation[] {
    return [this.current, this.incoming].filter((generation) => generation !== undefined);
  }

  /** Generations are made and installed one at a time, in the order of the calls. */
  private inTurn(signal: AbortSignal, create: (number: number) => Promise<Generation | undefined>): Promise<void> {
    const install = this.lastInstall.then(async () => {
      signal.throwIfAborted();
      const generation = await create(++this.lastGeneration);
      return generation && this.install(generation, signal);
    });
    this.lastInstall = install.catch(() => {});
    return install;
  }

  private async install(generation: Generation, signal: AbortSignal): Promise<void> {
    try {
      if (this.recovery) await interruptible(this.recovery.done.promise, { signal }, () => '');
      await this.evaluatorSet.growFor(generation, signal);
      signal.throwIfAborted();
      generation.assign(this.evaluators);
      this.incoming = generation;
      const { name, attempt } = this.state;
      if (name === 'new') this.runAttempts().catch((error) => this.fail(error));
      else if (attempt?.evaluators === this.evaluators) this.loadNext();
      else this.endAttempt('regrouping');
      await interruptible(generation.installed.promise, { signal }, () => '');
    } catch (error) {
      this.abandon(generation, error);
      if (this.current !== generation) throw error;
    } finally {
      this.releaseSurplus();
    }
  }

  private async runAttempts(): Promise<void> {
    while (!this.signal.aborted) {
      const input = {
        liveGenerations: this.generations.map(({ number }) => number),
        graceMs: this.driver.settings.graceMs,
      };
      const attempt = new GroupAttempt(this.driver.groups, this.options.task, this.evaluators, input, {
        loaded: (generation) => this.serve(attempt, generation),
        loadFailed: (generation, error) => this.rejectLoad(generation, error),
        answered: (answers) => this.queries.receive(answers),
        overdue: (evaluator) => this.killRunaway(evaluator),
      });
      for (const evaluator of this.evaluators) this.watchForRunaways(evaluator);
      this.state = { name: 'loading', attempt };
      this.loadNext();
      const loss = await attempt.ended;
      if (this.signal.aborted) return;
      if (this.driver.closed) throw new ShoalError('DRIVER_CLOSED', 'the data set has ended with its driver');
      if (loss && !isLoss(loss)) throw loss;
      this.state = { name: 'regrouping' };
      this.queries.suspend(loss);
      if (loss) this.chargeLoss(loss);
      await attempt.tasksEnded();
      await this.reassignLost();
    }
  }

  private endAttempt(next: 'regrouping' | 'closed'): void {
    this.state.attempt?.end();
    this.state = { name: next };
  }

  /** A reload waits for the current data, so that a loss is charged to the load that may have caused it. */
  private loadNext(): void {
    const { name, attempt } = this.state;
    const next = name === 'serving' ? this.incoming : this.generations[0];
    if (next) attempt?.load(next);
  }

  /** Every member has loaded its share of `generation`. */
  private serve(attempt: GroupAttempt, generation: Generation): void {
    if (generation === this.incoming) {
      if (this.current && !generation.onlyMoves) this.reloads++;
      this.current = generation;
      this.incoming = undefined;
      generation.markInstalled();
    }
    generation.losses = 0;
    this.state = { name: 'serving', attempt };
    this.queries.open({
      generation: generation.number,
      partitionCount: generation.partitions.length,
      send: (batch) => attempt.send(batch),
    });
    this.recovery?.progress.stop();
    this.recovery?.progress.say(`recovered on ${counted(this.evaluators.length, 'evaluator')}`);
    this.recovery?.done.resolve();
    this.recovery = undefined;
    this.planRegrowth(REGROW_MS.first);
    this.loadNext();
  }

  /** The data set can do without the incoming generation, but not without the current one. */
  private rejectLoad(generation: Generation, error: unknown): void {
    if (generation === this.current) this.fail(error as Error);
    else this.abandon(generation, error);
  }

  private abandon(generation: Generation, error: unknown): void {
    if (generation !== this.incoming) return;
    this.incoming = undefined;
    this.state.attempt?.drop(generation);
    generation.installed.reject(error);
  }

  /** Counts the loss against the generation that was loading, or else against the current one. */
  private chargeLoss(loss: Error): void {
    const { current, incoming } = this;
    const charged = this.recovery ? (current ?? incoming) : (incoming ?? current);
    if (!charged) return;
    if (++charged.losses > this.options.retries) {
      const error = retriesExhausted('loading', charged.losses, loss);
      const isReload = current !== undefined && charged === incoming;
      if (!isReload) throw error;
      this.abandon(charged, error);
    }
    this.beginRecovery(loss.message);
  }

  private beginRecovery(reason: string): void {
    const { logger } = this.driver.settings;
    logger.warn(`a data set is recovering: ${reason}`);
    const describe = (): string => `recovering: ${this.describe(this.current)}`;
    this.recovery ??= { done: deferred(), progress: new Progress(logger, describe) };
  }

  /** The watch outlasts the attempt, since a step that never returns would also keep the next one from starting. */
  private watchForRunaways(evaluator: Evaluator): void {
    this.driver.onLongStep(evaluator, (step) => {
      const loading = this.state.name === 'loading' || (this.state.name === 'serving' && this.incoming !== undefined);
      if (this.runaways.judge(evaluator, step, loading)) this.killRunaway(evaluator);
    });
  }

  /** The attempt ends on purpose first, so that neither the other calls nor a reload are charged with a loss. */
  private killRunaway(evaluator: Evaluator): void {
    if (this.state.name === 'closed' || !this.evaluators.includes(evaluator) || this.killed.has(evaluator)) return;
    this.killed.add(evaluator);
    this.endAttempt('regrouping');
    evaluator.kill();
    const { graceMs } = this.driver.settings;
    this.beginRecovery(
      `${evaluator.id} was killed, because a step went on for ${graceMs} ms after its call was given up`,
    );
  }

  private async reassignLost(): Promise<void> {
    if (this.generations.length === 0) return;
    try {
      await this.evaluatorSet.replaceLost(this.generations, this.signal);
    } catch (error) {
      if (!this.current || !this.incoming) throw error;
      // Perhaps only the new partitions have nowhere to go.
      this.abandon(this.incoming, error);
      return this.reassignLost();
    }
    for (const generation of this.generations) {
      try {
        generation.assign(this.evaluators);
      } catch (error) {
        this.rejectLoad(generation, error);
      }
    }
  }

  private planRegrowth(pauseMs: number): void {
    if (this.regrowTimer || this.signal.aborted || this.evaluators.length >= this.options.count) return;
    this.regrowTimer = setTimeout(async () => {
      await this.regrow();
      this.regrowTimer = undefined;
      this.planRegrowth(Math.min(2 * pauseMs, REGROW_MS.most));
    }, pauseMs).unref();
  }

  /** Moves partitions to new evaluators as a `replace` would, so calls go on while they load. */
  private async regrow(): Promise<void> {
    const { logger } = this.driver.settings;
    const rebalance = async (number: number): Promise<Generation | undefined> => {
      const current = this.current as Generation;
      if (this.state.name !== 'serving' || !(await this.evaluatorSet.regrow(current, this.signal))) return undefined;
      logger.info(`a data set is growing back to ${counted(this.evaluators.length, 'evaluator')}`);
      return current.rebalanced(number, this.evaluators);
    };
    await this.inTurn(this.signal, rebalance).catch((error) => {
      if (!this.signal.aborted) logger.warn(`a data set's partitions stay where they are: ${messageOf(error)}`);
    });
  }

  /** Gives back the evaluators that only an earlier or a failed generation needed. */
  private releaseSurplus(): void {
    if (this.state.name !== 'serving') return;
    const surplus = this.evaluatorSet.surplus(this.current as Generation);
    if (surplus.length === 0) return;
    this.endAttempt('regrouping');
    this.evaluatorSet.release(surplus);
  }

  /** No query may be pending to carry the error, so it is logged too. */
  private fail(error: Error): void {
    const wasInUse = this.current && this.state.name !== 'closed' && !this.driver.closed;
    if (wasInUse) this.driver.settings.logger.warn(`a data set has failed: ${messageOf(error)}`);
    void this.close(error);
  }
}
