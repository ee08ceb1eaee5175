import { Fifo } from '@shoal/base';
import { type ErrorRecord, recordError } from '@shoal/wire';
import type { PartialResult, Steps } from '../protocol.ts';
import { bytesIn, clone, type Packed, pack, unpack } from '../values.ts';
import { addPartial, type Combine } from './bracketing.ts';
import type { LoadedShare } from './partition-cache.ts';
import { SignalPool } from './signal-pool.ts';
import { stepFailure } from './user-code.ts';

/** After this long, a call lets other calls, messages and cancellations in before its next partition. */
const SLICE_MS = 2;

/**
 * Results that come out of order wait for their neighbours, so a call awaits only a window of its maps at once. As in
 * TCP's slow start, the window widens with each result, but only while results of that size fit in `bytes`.
 */
const WINDOW = { first: 64, growth: 4, least: 8, most: 1024, bytes: 16 * 2 ** 20 };

/** One query over this member's partitions. */
export class MapRun {
  readonly partials: PartialResult[] = [];
  started = 0;
  finished = 0;
  over = false;
  aborter: AbortController | undefined;
  /** Some `map` has returned a promise. */
  awaited = false;
  /** Out of the run queue until its window has room. */
  parked = false;
  largestResult = 0;

  constructor(
    readonly id: number,
    readonly query: Packed,
    readonly share: LoadedShare,
  ) {}

  get isRunnable(): boolean {
    return !this.over && !this.parked && this.started < this.share.indices.length;
  }

  get hasRoom(): boolean {
    const fitting = Math.max(WINDOW.least, WINDOW.bytes / this.largestResult);
    return this.started - this.finished < Math.min(WINDOW.first + WINDOW.growth * this.finished, fitting, WINDOW.most);
  }
}

export interface MapperPorts {
  /** Called once for each run. A failed or cancelled one has no partials. */
  done(id: number, partials: PartialResult[] | undefined, error?: ErrorRecord): void;
  /** The mapper is about to yield to the event loop. */
  paused(): void;
}

/** Runs `map` for any number of queries, round-robin. */
export class Mapper {
  private readonly runQueue = new Fifo<MapRun>();
  private resumption: NodeJS.Immediate | undefined;
  private unfinished = 0;
  private readonly signals = new SignalPool();

  constructor(
    private readonly steps: Steps,
    private readonly combine: Combine,
    private readonly ports: MapperPorts,
  ) {}

  get busy(): boolean {
    return this.unfinished > 0;
  }

  add(run: MapRun): void {
    this.unfinished++;
    if (run.share.indices.length === 0) this.end(run, run.partials);
    else this.runQueue.push(run);
  }

  cancel(run: MapRun, error?: ErrorRecord): void {
    if (run.over) return;
    this.end(run, undefined, error);
    run.partials.length = 0;
    run.aborter?.abort();
  }

  readonly work = (): void => {
    const { runQueue } = this;
    clearImmediate(this.resumption);
    this.resumption = undefined;
    const deadline = performance.now() + SLICE_MS;
    for (let run = runQueue.first; run; run = runQueue.first) {
      if (!run.over) {
        if (run.hasRoom) this.mapNext(run);
        else run.parked = true;
      }
      const { isRunnable } = run;
      if (!isRunnable) runQueue.shift();
      const mustYield = runQueue.length > 0 && performance.now() >= deadline;
      if (!mustYield) continue;
      if (isRunnable) runQueue.push(runQueue.shift() as MapRun);
      this.resumption = setImmediate(this.work);
      break;
    }
    this.ports.paused();
  };

  private mapNext(run: MapRun): void {
    const at = run.started++;
    const index = run.share.indices[at];
    run.aborter ??= this.signals.take();
    const { signal } = run.aborter;
    try {
      // Each partition gets its own query: a `map` that changed a shared one would make placement matter.
      const query = run.started < run.share.indices.length ? clone(run.query) : run.query;
      const result = this.steps.map(run.share.data[at], unpack(query), signal);
      if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') this.take(run, index, result);
      else {
        run.awaited = true;
        Promise.resolve(result)
          .then((value) => this.take(run, index, value))
          .catch((cause) => this.fail(run, index, cause));
      }
    } catch (cause) {
      this.fail(run, index, cause);
    }
  }

  private take(run: MapRun, index: number, result: unknown): void {
    if (run.over) return;
    const { partials, share } = run;
    const partial = { start: index, end: index + 1, value: pack(result, 'its result', this.steps.codec) };
    run.largestResult = Math.max(run.largestResult, bytesIn(partial.value));
    try {
      addPartial(partials, partial, share.total, this.combine);
    } catch (error) {
      this.cancel(run, recordError(error));
      return;
    }
    if (++run.finished === share.indices.length) {
      if (!run.awaited) this.signals.recycle(run.aborter as AbortController);
      this.end(run, partials);
    } else if (run.parked && run.hasRoom) {
      run.parked = false;
      this.runQueue.push(run);
      this.resumption ??= setImmediate(this.work);
    }
  }

  private fail(run: MapRun, index: number, cause: unknown): void {
    if (!run.over) this.cancel(run, recordError(stepFailure(`map of partition ${index}`, cause)));
  }

  private end(run: MapRun, partials: PartialResult[] | undefined, error?: ErrorRecord): void {
    run.over = true;
    this.unfinished--;
    this.ports.done(run.id, partials, error);
  }
}
