import {
  abortError,
  afterPauses,
  CALL_OPTIONS,
  type CallOptions,
  checkCallOptions,
  checkInteger,
  deferred,
  invalid,
  ShoalError,
  watchCall,
} from '@shoal/base';
import type { Driver, Evaluator, LoadContext } from '@shoal/driver';
import { ALLOCATE_OPTIONS, checkRequest } from '@shoal/driver';
import { counted } from '@shoal/status';
import type { Partition } from '../placement/assign-partitions.ts';
import type { DataSet, IterateOptions, LoadOptions, MapReduce, RunOptions } from '../types.ts';
import { narrowestLocations } from './allocation.ts';
import { Coordinator } from './coordinator.ts';
import type { DataSetOptions } from './evaluator-set.ts';
import { iterate } from './iterate.ts';
import { type PackedPartition, packPartitions, packReplacements } from './partitions.ts';
import { Progress } from './progress.ts';
import { QueryQueue } from './query-queue.ts';

/** A folder of ten thousand files is no reason to start as many processes. */
const MOST_EVALUATORS_BY_DEFAULT = 64;

export async function loadDataSet<P, Q, R>(
  driver: Driver,
  context: LoadContext,
  steps: MapReduce<P, Q, R>,
  partitions: readonly Partition<P>[],
  options: LoadOptions = {},
): Promise<DataSet<P, Q, R>> {
  checkCallOptions(options, [...ALLOCATE_OPTIONS, 'retries']);
  const packed = packPartitions(partitions);
  const locations = narrowestLocations(packed);
  const usualCount = Math.max(locations.length, Math.min(partitions.length, MOST_EVALUATORS_BY_DEFAULT));
  const { count, ...constraints } = checkRequest({ ...options, count: options.count ?? usualCount });
  const { retries = 3 } = options;
  checkInteger('retries', retries, 0);
  if (count < locations.length) {
    const need = `the partitions are in ${locations.length} separate locations, such as ${locations[0]} and ${locations[1]}`;
    throw new ShoalError('UNPLACEABLE', `count is ${count}, but ${need}`);
  }
  const dataSet = new LoadedDataSet<P, Q, R>(driver, context, steps, { task: steps.task, count, retries, constraints });
  try {
    await LoadedDataSet.load(dataSet, packed, options);
    return dataSet;
  } catch (error) {
    await dataSet.close();
    throw error;
  }
}

class LoadedDataSet<P, Q, R> implements DataSet<P, Q, R> {
  readonly #driver: Driver;
  readonly #context: LoadContext;
  readonly #queries: QueryQueue;
  readonly #coordinator: Coordinator;

  constructor(driver: Driver, context: LoadContext, { codec }: MapReduce<P, Q, R>, options: DataSetOptions) {
    this.#driver = driver;
    this.#context = context;
    this.#queries = new QueryQueue(codec, options.retries, context.settings.graceMs);
    this.#coordinator = new Coordinator(context, this.#queries, options);
    this.#watchForStalls();
  }

  /** Static, so that users of the data set do not see it. */
  static load<P, Q, R>(
    self: LoadedDataSet<P, Q, R>,
    partitions: PackedPartition[],
    options: CallOptions,
  ): Promise<void> {
    return self.#install(partitions.length, options, (signal) => self.#coordinator.load(partitions, signal));
  }

  get evaluators(): readonly Evaluator[] {
    return [...this.#coordinator.evaluators];
  }

  run(query: Q, options?: RunOptions): Promise<R> {
    return this.#queries.run(query, options) as Promise<R>;
  }

  async reload(partitions: readonly Partition<P>[], options: CallOptions = {}): Promise<void> {
    checkCallOptions(options);
    await LoadedDataSet.load(this, packPartitions(partitions), options);
  }

  async replace(partitions: ReadonlyMap<number, Partition<P>>, options: CallOptions = {}): Promise<void> {
    checkCallOptions(options);
    const replacements = packReplacements(partitions);
    await this.#install(replacements.length, options, (signal) => this.#coordinator.replace(replacements, signal));
  }

  async iterate(options: IterateOptions<Q, R>): Promise<Q> {
    checkCallOptions(options, ['initial', 'update', 'checkpoint', ...CALL_OPTIONS]);
    if (typeof options.update !== 'function') throw invalid('update', 'a function', options.update);
    const position = { round: 0, state: options.initial };
    const describe = (): string => `iterating: round ${position.round}`;
    return this.#supervise(options, describe, async (signal, progress) => {
      const state = await iterate(position, options, {
        signal,
        driver: this.#driver,
        version: () => this.#coordinator.version,
        run: (query) => this.run(query, { signal }),
        say: (text) => progress.say(text),
      });
      if (progress.isSlow) progress.say(`iterated ${counted(position.round, 'round')}`);
      return state;
    });
  }

  close(): Promise<void> {
    return this.#coordinator.close(new ShoalError('TASK_CLOSED', 'the data set is closed'));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #install(
    partitionCount: number,
    options: CallOptions,
    install: (signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    const describe = (): string => `loading: ${this.#coordinator.describe()}`;
    return this.#supervise(options, describe, async (signal, progress) => {
      await install(signal);
      if (!progress.isSlow) return;
      progress.say(`loaded ${counted(partitionCount, 'partition')} on ${counted(this.evaluators.length, 'evaluator')}`);
    });
  }

  /** Shows progress until `work` ends, or is interrupted by the caller or by the end of the data set. */
  async #supervise<T>(
    options: CallOptions,
    describe: () => string,
    work: (signal: AbortSignal, progress: Progress) => Promise<T>,
  ): Promise<T> {
    if (options.signal?.aborted) throw abortError(options.signal);
    const closed = this.#coordinator.signal;
    closed.throwIfAborted();
    const aborter = new AbortController();
    const interruption = deferred<never>();
    const interrupt = (error: unknown): void => {
      interruption.reject(error);
      aborter.abort(error);
    };
    const unwatchCaller = watchCall(options, () => `while ${describe()}`, interrupt);
    const unwatchClose = watchCall({ signal: closed }, describe, () => interrupt(closed.reason));
    const progress = new Progress(this.#context.settings.logger, describe);
    try {
      return await Promise.race([interruption.promise, work(aborter.signal, progress)]);
    } finally {
      progress.stop();
      unwatchCaller();
      unwatchClose();
    }
  }

  /** Members wait for queries by design, so the job's own stall report leaves them out. */
  #watchForStalls(): void {
    const { stallMs, logger } = this.#context.settings;
    let seen: number | undefined;
    const timer = setInterval(() => {
      const { oldest } = this.#queries;
      const isStalled = oldest !== undefined && oldest === seen;
      seen = oldest;
      if (!isStalled) return;
      // A job whose every round is slow hears of it once.
      clearInterval(timer);
      const warning = `a data set call has been running for over ${stallMs / 1000} s`;
      afterPauses(stallMs, () => this.#queries.oldest === oldest && logger.warn(warning));
    }, stallMs).unref();
    this.#coordinator.signal.addEventListener('abort', () => clearInterval(timer));
  }
}
