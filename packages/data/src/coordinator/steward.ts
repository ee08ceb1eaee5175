import { type CallOptions, type Deferred, deferred, interruptible, messageOf, ShoalError } from '@shoal/base';
import type { LoadContext } from '@shoal/driver';
import { counted } from '@shoal/driver';
import type { TaskAddress } from '@shoal/task';
import { beyondReach, type Terms } from './allocation.ts';
import { type Calls, givenUp } from './calls.ts';
import type { Origin } from './checkpoints.ts';
import { Fleet } from './fleet.ts';
import type { Generation } from './generation.ts';
import { Progress } from './progress.ts';
import { isLoss, Team } from './team.ts';

export interface StewardOptions {
  readonly task: TaskAddress;
  readonly count: number;
  readonly retries: number;
  readonly terms: Terms;
}

/** Keeps a data set's partitions loaded: it forms a group, and after each loss mends the fleet and forms another. */
export class Steward {
  readonly fleet: Fleet;
  /** What calls see. */
  private current: Generation | undefined;
  /** What is being loaded to take its place. */
  private incoming: Generation | undefined;
  private team: Team | undefined;
  /** Pending from a loss until calls run again. */
  private repair: { readonly done: Deferred<void>; readonly progress: Progress } | undefined;
  private started = false;
  private reloads = 0;
  private readonly closer = new AbortController();

  constructor(
    private readonly context: LoadContext,
    private readonly calls: Calls,
    private readonly options: StewardOptions,
  ) {
    this.fleet = new Fleet(context, options.terms);
  }

  /** Aborts, with the error that calls get, when the data set is closed or has failed. */
  get signal(): AbortSignal {
    return this.closer.signal;
  }

  /** What calls see, in terms that a restarted driver would use too. */
  get version(): Omit<Origin, 'initial'> {
    return { data: JSON.stringify([this.options.task, this.current?.digest]), reloads: this.reloads };
  }

  describe(generation: Generation): string {
    if (!this.team) return 'waiting for evaluators';
    return `${this.team.loadedOf(generation)} of ${counted(generation.pieces.length, 'partition')}`;
  }

  /** Loads `generation` and switches calls to it. One at a time. */
  async install(generation: Generation, signal: AbortSignal): Promise<void> {
    const { fleet } = this;
    const wait: CallOptions = { signal };
    try {
      if (this.repair) await interruptible(this.repair.done.promise, wait, () => '');
      const strays = beyondReach(generation.pieces, fleet.evaluators);
      const count = Math.ceil((this.options.count * strays.length) / generation.pieces.length);
      if (strays.length > 0) await this.grow(generation, () => fleet.grow(strays, count, signal));
      signal.throwIfAborted();
      generation.assign(fleet.evaluators);
      this.incoming = generation;
      if (!this.started) this.keep().catch((error) => this.fail(error));
      else if (this.team?.evaluators !== fleet.evaluators) this.team?.disband();
      else this.advance();
      await interruptible(generation.installed.promise, wait, () => '');
    } catch (error) {
      this.abandon(generation, error);
      if (this.current !== generation) throw error;
    } finally {
      this.shrink();
    }
  }

  close(reason: Error): Promise<void> {
    if (!this.signal.aborted) {
      this.closer.abort(reason);
      this.calls.close(reason);
      this.repair?.progress.stop();
      this.team?.disband();
    }
    return this.fleet.close();
  }

  /** An evaluator that dies as it starts is a loss like any other. */
  private async grow(generation: Generation, attempt: () => Promise<void>): Promise<void> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!isLoss(error) || this.signal.aborted) throw error;
        if (++generation.losses > this.options.retries) throw givenUp('loading', generation.losses, error as Error);
      }
    }
  }

  /** Evaluators that only an earlier or a failed generation needed are given back. */
  private shrink(): void {
    const { fleet, current, team } = this;
    if (!current || !team?.holds(current)) return;
    const { holders } = current;
    const idle = fleet.evaluators.filter((evaluator) => !holders.has(evaluator));
    const surplus = idle.slice(0, Math.max(0, fleet.evaluators.length - this.options.count));
    if (surplus.length === 0) return;
    team.disband();
    fleet.release(surplus);
  }

  private get generations(): Generation[] {
    return [this.current, this.incoming].filter((generation) => generation !== undefined);
  }

  private async keep(): Promise<void> {
    this.started = true;
    while (!this.signal.aborted) {
      const numbers = this.generations.map(({ number }) => number);
      const { evaluators } = this.fleet;
      const input = { generations: numbers };
      const team = new Team(this.context, this.options.task, evaluators, input, {
        held: (number, error) => this.held(number, error),
        answered: (answers) => this.calls.hear(answers),
      });
      this.team = team;
      this.advance();
      const loss = await team.ended;
      if (this.signal.aborted) return;
      if (this.context.closed) throw new ShoalError('DRIVER_CLOSED', 'the data set has ended with its driver');
      if (loss && !isLoss(loss)) throw loss;
      this.team = undefined;
      this.calls.suspend(loss);
      if (loss) this.noteLoss(loss);
      await team.vacated();
      await this.mend();
    }
  }

  /** A reload waits for the current data, so that a loss is charged to the load that may have caused it. */
  private advance(): void {
    const { team, current, incoming } = this;
    if (current) team?.hold(current);
    if (incoming && (!current || team?.holds(current))) team?.hold(incoming);
  }

  private held(number: number, error: Error | undefined): void {
    const generation = this.generations.find((other) => other.number === number);
    if (!generation) return;
    if (error) {
      this.abandon(generation, error);
      if (generation === this.current) this.fail(error);
      return;
    }
    const team = this.team as Team;
    if (generation === this.incoming) {
      if (this.current) {
        team.forget(this.current);
        this.reloads++;
      }
      this.current = generation;
      this.incoming = undefined;
      generation.installed.resolve();
    }
    generation.losses = 0;
    this.calls.open({ generation: number, send: (batch) => team.send(batch) });
    this.repair?.progress.stop();
    this.repair?.progress.say(`recovered on ${counted(this.fleet.evaluators.length, 'evaluator')}`);
    this.repair?.done.resolve();
    this.repair = undefined;
    this.advance();
  }

  private abandon(generation: Generation, error: unknown): void {
    if (generation !== this.incoming) return;
    this.incoming = undefined;
    this.team?.drop(generation);
    generation.installed.reject(error);
  }

  private noteLoss(loss: Error): void {
    const { current, incoming, options } = this;
    const loading = this.repair && current ? current : (incoming ?? current);
    if (!loading) return;
    if (++loading.losses > options.retries) {
      const error = givenUp('loading', loading.losses, loss);
      if (loading === current || !current) throw error;
      this.abandon(loading, error);
    }
    const { logger } = this.context.settings;
    logger.warn(`a data set is recovering: ${loss.message}`);
    const describe = (): string => `recovering: ${this.describe(current ?? loading)}`;
    this.repair ??= { done: deferred(), progress: new Progress(logger, describe) };
  }

  /** Gives every lost partition a new owner. */
  private async mend(): Promise<void> {
    const { fleet, signal } = this;
    const [first] = this.generations;
    if (!first || signal.aborted) return;
    try {
      await this.grow(first, () => fleet.replaceLost(this.generations, this.options.retries, signal));
    } catch (error) {
      const { current, incoming } = this;
      if (!current || !incoming) throw error;
      // Perhaps only the new partitions have nowhere to go.
      this.abandon(incoming, error);
      await this.mend();
    }
    for (const generation of this.generations) {
      try {
        generation.assign(fleet.evaluators);
      } catch (error) {
        if (generation === this.current) throw error;
        this.abandon(generation, error);
      }
    }
  }

  /** There may be no call under way to carry the news, so it is logged too. */
  private fail(error: Error): void {
    const { context } = this;
    if (this.current && !context.closed && !this.signal.aborted) {
      context.settings.logger.warn(`a data set has failed: ${messageOf(error)}`);
    }
    void this.close(error);
  }
}
