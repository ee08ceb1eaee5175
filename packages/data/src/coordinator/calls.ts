import { abortError, type CallOptions, checkCallOptions, ShoalError, watchCall } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import { COPY } from '@shoal/task';
import { reviveError } from '@shoal/wire';
import { type Answer, BATCH_BYTES, type Batch, type Query, requireFit } from '../batches.ts';
import { bytesIn, pack, unpack } from '../packing.ts';
import { CallTable } from './call-table.ts';

/** Several batches in flight keep the driver and the members busy at the same time. */
const BATCH_CALLS = 32;

interface Call extends Query {
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
  unwatch: (() => void) | undefined;
  sent: boolean;
  losses: number;
}

/** Where calls go while all the partitions are loaded. */
export interface Route {
  readonly generation: number;
  send(batch: Batch): void;
}

/** The `run` calls of a data set, from their start to their outcome, across any number of groups. */
export class Calls {
  private readonly pending = new CallTable<Call>();
  private unsent: Call[] = [];
  private cancelled: number[] = [];
  /** Calls on their last attempt go one at a time, so that one that kills evaluators takes no other with it. */
  private suspects: Call[] = [];
  private route: Route | undefined;
  private failure: Error | undefined;
  private flushScheduled = false;
  private lastId = 0;

  constructor(
    private readonly codec: Codec<unknown> | undefined,
    private readonly retries: number,
  ) {}

  /** The number of the call that has waited longest. */
  get oldest(): number | undefined {
    return this.pending.list()[0]?.id;
  }

  run(query: unknown, options: CallOptions | undefined): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (options) checkCallOptions(options);
      if (options?.signal?.aborted) throw abortError(options.signal);
      if (this.failure) throw this.failure;
      const packed = pack(query, 'the query', undefined, COPY);
      requireFit('the query', bytesIn(packed));
      const call: Call = {
        id: ++this.lastId,
        query: packed,
        resolve,
        reject,
        unwatch: undefined,
        sent: false,
        losses: 0,
      };
      if (options) call.unwatch = watchCall(options, this.describeWait, (error) => this.abandon(call, error));
      this.pending.add(call);
      this.enqueue(call);
    });
  }

  /** The first batch goes even if it is empty: it tells the members to let go of older data. */
  open(route: Route): void {
    this.route = route;
    route.send({ generation: route.generation, queries: [], cancelled: [] });
    this.flush();
  }

  /** The group has ended. The calls in flight wait for the next, unless `loss` was one too many. */
  suspend(loss: Error | undefined): void {
    this.route = undefined;
    this.cancelled = [];
    this.unsent = [];
    this.suspects = [];
    for (const call of this.pending.list()) {
      if (call.sent && loss) call.losses++;
      call.sent = false;
      if (loss && call.losses > this.retries) this.fail(call, givenUp('a call', call.losses, loss));
      else if (call.losses > 0 && call.losses === this.retries) this.suspects.push(call);
      else this.unsent.push(call);
    }
    if (this.suspects.length > 0) this.unsent.push(this.suspects[0]);
  }

  hear(answers: readonly Answer[]): void {
    for (const { id, spans, error } of answers) {
      const call = this.pending.get(id);
      if (!call) continue;
      if (error) this.abandon(call, reviveError(error));
      if (!spans) continue;
      this.remove(call);
      try {
        call.resolve(unpack(spans[0].value, this.codec));
      } catch (error) {
        call.reject(error);
      }
    }
  }

  /** Rejects every call, now and later. */
  close(error: Error): void {
    this.failure = error;
    this.suspend(undefined);
    for (const call of this.pending.list()) this.fail(call, error);
    this.unsent = [];
  }

  private readonly describeWait = (): string =>
    this.route ? 'waiting for map' : 'waiting for lost partitions to load again';

  private abandon(call: Call, error: Error): void {
    this.fail(call, error);
    if (call.sent) this.cancelled.push(call.id);
    this.scheduleFlush();
  }

  private fail(call: Call, error: Error): void {
    this.remove(call);
    call.reject(error);
  }

  private remove(call: Call): void {
    this.pending.delete(call.id);
    call.unwatch?.();
    if (call !== this.suspects[0]) return;
    this.suspects = this.suspects.filter(({ id }) => this.pending.get(id));
    if (this.suspects.length > 0) this.enqueue(this.suspects[0]);
  }

  private enqueue(call: Call): void {
    this.unsent.push(call);
    this.scheduleFlush();
  }

  /** Calls that are made together travel together. While the members are busy, so do all those of one turn. */
  private scheduleFlush(): void {
    if (this.flushScheduled) return;
    this.flushScheduled = true;
    if (this.pending.size === 1) process.nextTick(this.flush);
    else setImmediate(this.flush);
  }

  private readonly flush = (): void => {
    this.flushScheduled = false;
    const { route, unsent } = this;
    if (!route) {
      // During a long outage, calls that time out must not pile up.
      if (unsent.length > 2 * this.pending.size) this.unsent = unsent.filter(({ id }) => this.pending.get(id));
      return;
    }
    this.unsent = [];
    let calls: Call[] = [];
    let bytes = 0;
    for (const call of unsent) {
      if (!this.pending.get(call.id)) continue;
      bytes += bytesIn(call.query);
      if (calls.length === BATCH_CALLS || (calls.length > 0 && bytes > BATCH_BYTES)) {
        this.send(route, calls);
        calls = [];
        bytes = bytesIn(call.query);
      }
      calls.push(call);
    }
    if (calls.length > 0 || this.cancelled.length > 0) this.send(route, calls);
  };

  private send({ generation, send }: Route, calls: readonly Call[]): void {
    try {
      send({ generation, queries: calls, cancelled: this.cancelled });
      this.cancelled = [];
      for (const call of calls) call.sent = true;
    } catch (error) {
      for (const call of calls) this.fail(call, error as Error);
    }
  }
}

export function givenUp(what: string, losses: number, cause: Error): ShoalError {
  const when = losses === 1 ? 'a loss' : `${losses} losses in a row`;
  return new ShoalError('EVALUATOR_FAILED', `gave up ${what} after ${when}: ${cause.message}`, { cause });
}
