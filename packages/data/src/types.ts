import type { CallOptions } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import type { Evaluator, EvaluatorRequest } from '@shoal/driver';
import type { NamedReducer, Reducer, TaskAddress } from '@shoal/task';
import type { Partition } from './placement/assign-partitions.ts';

/** `load` and `map` may run more than once. */
export interface MapReduceSteps<P, Data, Q, R> {
  /** Returns a partition's data, which stays on its evaluator. `map` must leave it as it is. */
  load(spec: P): Data | Promise<Data>;
  /** `signal` aborts once nobody wants the result. */
  map(data: Data, query: Q, signal: AbortSignal): R | Promise<R>;
  /** Gets the results of adjacent ranges of partitions, in order. It may change its arguments, the query too. */
  reduce:
    | ((left: NoInfer<R>, right: NoInfer<R>, query: NoInfer<Q>) => NoInfer<R>)
    | Extract<Reducer<NoInfer<R>>, string>
    | (unknown extends R ? NamedReducer : never);
  /** For results, in place of the built-in codec and the job's classes. */
  codec?: Codec<NoInfer<R>>;
}

declare const mapReduceTypes: unique symbol;

/** What `defineMapReduce` returns, to pass to `driver.load`. Its fields are Shoal's own. */
export interface MapReduce<P, Q, R> {
  readonly task: TaskAddress;
  readonly codec: Codec<unknown> | undefined;
  readonly [mapReduceTypes]: (spec: P, query: Q) => R;
}

/** For `driver.load`. `count` defaults to one evaluator for each partition, up to 64. */
export interface LoadOptions extends Partial<EvaluatorRequest>, CallOptions {
  /** How many losses in a row a load or a call survives. Default 3. */
  retries?: number;
}

/** For a data set's `run`. Giving up one call leaves the others alone. */
export interface RunOptions extends CallOptions {
  /** Limits the call to the partitions at these indexes. Their order, and repeats, make no difference. */
  partitions?: readonly number[];
}

/** For `iterate`. The state is each round's query, and `timeoutMs` covers all rounds. */
export interface IterateOptions<Q, R> extends CallOptions {
  /** The query of round 0. With `checkpoint`, `update` gets a copy. */
  initial: Q;
  /** Runs in the driver. Rounds count from 0. */
  update(state: Q, reduced: R, round: number): { state: Q; done: boolean } | Promise<{ state: Q; done: boolean }>;
  /** A `store` key for the state, until it is done. A later call with the same data and `initial` resumes from it. */
  checkpoint?: string;
}

/** Partitions held in memory. A lost one is loaded again elsewhere, and calls in flight run again. */
export interface DataSet<P, Q, R> extends AsyncDisposable {
  /** Those that hold it at this moment. A loss changes them. */
  readonly evaluators: readonly Evaluator[];
  /** Broadcast, map, reduce. Calls overlap and cancel independently. */
  run(query: Q, options?: RunOptions): Promise<R>;
  /** Loads beside the old data, then switches: no `run` sees a mixture. On failure the old data stays. */
  reload(partitions: readonly Partition<P>[], options?: CallOptions): Promise<void>;
  /** As `reload`, for the partitions at these indexes only. The others are not loaded again. */
  replace(partitions: ReadonlyMap<number, Partition<P>>, options?: CallOptions): Promise<void>;
  /** Runs the state as a query until `update` says that it is done, and returns the last state. */
  iterate(options: IterateOptions<Q, R>): Promise<Q>;
  /** Rejects the calls in flight, and resolves once the evaluators are gone. */
  close(): Promise<void>;
}

declare module '@shoal/driver' {
  interface Driver {
    /** Allocates evaluators where the partitions are (default: one each, up to 64) and loads them. */
    load<P, Q, R>(
      steps: MapReduce<P, Q, R>,
      partitions: readonly Partition<NoInfer<P>>[],
      options?: LoadOptions,
    ): Promise<DataSet<P, Q, R>>;
  }
}
