import { Fifo, Watchdog } from '@shoal/base';
import { type ErrorRecord, recordError } from '@shoal/wire';
import type { PartialResult, Steps } from '../protocol.ts';
import { bytesIn, type Packed, pack, unpack, unpackCopy } from '../values.ts';
import { addPartial, type Combine } from './bracketing.ts';
import type { LoadedShare } from './partition-cache.ts';
import { SignalPool } from './signal-pool.ts';
import type { StepTracker } from './step-tracker.ts';
import { combine, stepFailure } from './user-code.ts';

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
  /** The promises of those that have yet to settle. */
  unsettled = 0;
  /** Runs from a cancellation until they all have. */
  graceTimer: Watchdog | undefined;
  /** Out of the run queue until its window has room. */
  parked = false;
  largestResult = 0;

  constructor(
    readonly id: number,
    readonly query: Packed,
    readonly share: LoadedShare,
    private readonly steps: Steps,
  ) {}

  readonly combine: Combine = (left, right) => combine(this.steps, left, right, this.query);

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
  /** A `map` is still awaited, the grace time after its run was cancelled. */
  overdue(): void;
}

/** Runs `map` for any number of queries, round-robin. */
export class Mapper {
  private readonly runQueue = new Fifo<MapRun>();
  private resumption: NodeJS.Immediate | undefined;
  private unfinished = 0;
  private readonly signals = new SignalPool();

  constructor(
    private readonly steps: Steps,
    private readonly tracker: StepTracker,
    private readonly graceMs: number,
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
    if (run.unsettled === 0) return;
    run.graceTimer = new Watchdog(this.graceMs, this.ports.overdue);
    run.graceTimer.unref();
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
    run.aborter ??= this.signals.take();
    const { signal } = run.aborter;
    this.tracker.enter(run.id);
    try {
      // Each partition gets its own query: a `map` that changed a shared one would make placement matter.
      const isLastUse = run.started === run.share.indices.length && typeof this.steps.reduce !== 'function';
      const query = isLastUse ? unpack(run.query) : unpackCopy(run.query);
      const result = this.steps.map(run.share.data.get(run.share.indices[at]), query, signal);
      if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') this.take(run, at, result);
      else void this.takeLater(run, at, result);
    } catch (cause) {
      this.fail(run, at, cause);
    }
    this.tracker.leave();
  }

  private async takeLater(run: MapRun, at: number, promise: unknown): Promise<void> {
    run.awaited = true;
    run.unsettled++;
    this.tracker.awaiting(run.id);
    try {
      const result = await promise;
      this.tracker.enter(run.id);
      this.take(run, at, result);
    } catch (cause) {
      this.fail(run, at, cause);
    }
    if (--run.unsettled === 0) run.graceTimer?.stop();
    this.tracker.settled();
  }

  private take(run: MapRun, at: number, result: unknown): void {
    if (run.over) return;
    const { partials, share } = run;
    const start = share.positions[at];
    const partial = { start, end: start + 1, value: pack(result, 'its result', this.steps.codec) };
    run.largestResult = Math.max(run.largestResult, bytesIn(partial.value));
    try {
      addPartial(partials, partial, share.total, run.combine);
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

  private fail(run: MapRun, at: number, cause: unknown): void {
    if (!run.over) this.cancel(run, recordError(stepFailure(`map of partition ${run.share.indices[at]}`, cause)));
  }

  private end(run: MapRun, partials: PartialResult[] | undefined, error?: ErrorRecord): void {
    run.over = true;
    this.unfinished--;
    this.ports.done(run.id, partials, error);
  }
}
