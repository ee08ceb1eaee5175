import { abortError, CALL_OPTIONS, checkCallOptions, watchCall } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import { COPY } from '@shoal/task';
import { reviveError } from '@shoal/wire';
import { type Answer, BATCH_BYTES, type Batch, type Query } from '../protocol.ts';
import { QueryTable } from '../query-table.ts';
import type { RunOptions } from '../types.ts';
import { bytesIn, pack, requireFit, unpack } from '../values.ts';
import { retriesExhausted } from './losses.ts';
import { checkIndex, packSelection } from './partitions.ts';

/** Several batches in flight keep the driver and the members busy at the same time. */
const BATCH_QUERIES = 32;
const RUN_OPTIONS = [...CALL_OPTIONS, 'partitions'];

interface PendingQuery extends Query {
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
  unwatch: (() => void) | undefined;
  sent: boolean;
  losses: number;
}

/** Where queries go while all the partitions are loaded. */
export interface BatchSink {
  readonly generation: number;
  readonly partitionCount: number;
  send(batch: Batch): void;
}

/** The `run` calls of a data set, from their start to their outcome, across any number of groups. */
export class QueryQueue {
  private readonly pending = new QueryTable<PendingQuery>();
  private unsent: PendingQuery[] = [];
  private cancelled: number[] = [];
  /** Queries on their last attempt go one at a time, so that one that kills evaluators takes no other with it. */
  private lastAttempts: PendingQuery[] = [];
  /** The ids of the queries that were given up, each for the grace time. */
  private readonly inGrace = new Set<number>();
  private sink: BatchSink | undefined;
  private failure: Error | undefined;
  private flushScheduled = false;
  private lastId = 0;

  constructor(
    private readonly codec: Codec<unknown> | undefined,
    private readonly retries: number,
    private readonly graceMs: number,
  ) {}

  /** The id of the query that has waited longest. */
  get oldest(): number | undefined {
    return this.pending.list()[0]?.id;
  }

  /** 'pending' if any matching query is, else 'inGrace' if one was given up less than the grace time ago. */
  standingOf(matches: (id: number) => boolean): 'pending' | 'inGrace' | 'over' {
    if (this.pending.list().some(({ id }) => matches(id))) return 'pending';
    return [...this.inGrace].some(matches) ? 'inGrace' : 'over';
  }

  run(value: unknown, options: RunOptions | undefined): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (options) checkCallOptions(options, RUN_OPTIONS);
      if (options?.signal?.aborted) throw abortError(options.signal);
      if (this.failure) throw this.failure;
      const selection = options?.partitions === undefined ? undefined : packSelection(options.partitions);
      const packed = pack(value, 'the query', undefined, COPY);
      requireFit('the query', bytesIn(packed));
      const query: PendingQuery = {
        id: ++this.lastId,
        query: packed,
        selection,
        resolve,
        reject,
        unwatch: undefined,
        sent: false,
        losses: 0,
      };
      if (options) query.unwatch = watchCall(options, this.describeWait, (error) => this.abandon(query, error));
      this.pending.add(query);
      this.enqueue(query);
    });
  }

  /** The first batch goes even if it is empty: it has the members drop older generations. */
  open(sink: BatchSink): void {
    this.sink = sink;
    sink.send({ generation: sink.generation, queries: [], cancelled: [] });
    this.flush();
  }

  /** The group has ended. The queries in flight wait for the next, unless `loss` exhausts their retries. */
  suspend(loss: Error | undefined): void {
    this.sink = undefined;
    this.cancelled = [];
    this.unsent = [];
    this.lastAttempts = [];
    for (const query of this.pending.list()) {
      if (query.sent && loss) query.losses++;
      query.sent = false;
      if (loss && query.losses > this.retries) this.fail(query, retriesExhausted('a call', query.losses, loss));
      else if (query.losses > 0 && query.losses === this.retries) this.lastAttempts.push(query);
      else this.unsent.push(query);
    }
    if (this.lastAttempts.length > 0) this.unsent.push(this.lastAttempts[0]);
  }

  receive(answers: readonly Answer[]): void {
    for (const { id, partials, error } of answers) {
      const query = this.pending.get(id);
      if (!query) continue;
      if (error) this.abandon(query, reviveError(error));
      if (!partials) continue;
      this.remove(query);
      try {
        query.resolve(unpack(partials[0].value, this.codec));
      } catch (error) {
        query.reject(error);
      }
    }
  }

  /** Rejects every query, now and later. */
  close(error: Error): void {
    this.failure = error;
    this.suspend(undefined);
    for (const query of this.pending.list()) this.fail(query, error);
    this.unsent = [];
  }

  private readonly describeWait = (): string =>
    this.sink ? 'waiting for map' : 'waiting for lost partitions to load again';

  private abandon(query: PendingQuery, error: Error): void {
    this.fail(query, error);
    if (query.sent) this.cancelled.push(query.id);
    this.inGrace.add(query.id);
    setTimeout(this.endGrace, this.graceMs, query.id).unref();
    this.scheduleFlush();
  }

  private readonly endGrace = (id: number): boolean => this.inGrace.delete(id);

  /** Only now is it known which generation the query sees, and so how many partitions there are. */
  private admit(query: PendingQuery, { partitionCount }: BatchSink): boolean {
    try {
      if (query.selection) checkIndex(query.selection.at(-1) as number, partitionCount);
      return true;
    } catch (error) {
      this.fail(query, error as Error);
      return false;
    }
  }

  private fail(query: PendingQuery, error: Error): void {
    this.remove(query);
    query.reject(error);
  }

  private remove(query: PendingQuery): void {
    this.pending.delete(query.id);
    query.unwatch?.();
    if (query !== this.lastAttempts[0]) return;
    this.lastAttempts = this.lastAttempts.filter(({ id }) => this.pending.get(id));
    if (this.lastAttempts.length > 0) this.enqueue(this.lastAttempts[0]);
  }

  private enqueue(query: PendingQuery): void {
    this.unsent.push(query);
    this.scheduleFlush();
  }

  /** Batches the queries of one tick or, if others are pending, of one turn of the event loop. */
  private scheduleFlush(): void {
    if (this.flushScheduled) return;
    this.flushScheduled = true;
    if (this.pending.size === 1) process.nextTick(this.flush);
    else setImmediate(this.flush);
  }

  private readonly flush = (): void => {
    this.flushScheduled = false;
    const { sink, unsent } = this;
    if (!sink) {
      // During a long outage, queries that time out must not pile up.
      if (unsent.length > 2 * this.pending.size) this.unsent = unsent.filter(({ id }) => this.pending.get(id));
      return;
    }
    this.unsent = [];
    let queries: PendingQuery[] = [];
    let bytes = 0;
    for (const query of unsent) {
      if (!this.pending.get(query.id) || !this.admit(query, sink)) continue;
      const size = bytesIn(query.query) + (query.selection?.byteLength ?? 0);
      bytes += size;
      const isFull = queries.length === BATCH_QUERIES || bytes > BATCH_BYTES;
      if (isFull && queries.length > 0) {
        this.send(sink, queries);
        queries = [];
        bytes = size;
      }
      queries.push(query);
    }
    if (queries.length > 0 || this.cancelled.length > 0) this.send(sink, queries);
  };

  private send({ generation, send }: BatchSink, queries: readonly PendingQuery[]): void {
    try {
      send({ generation, queries, cancelled: this.cancelled });
      this.cancelled = [];
      for (const query of queries) query.sent = true;
    } catch (error) {
      for (const query of queries) this.fail(query, error as Error);
    }
  }
}
