import { Fifo } from '@shoal/base';
import { type ErrorRecord, recordError } from '@shoal/wire';
import type { Span } from '../batches.ts';
import { bytesIn, detach, type Packed, pack, unpack } from '../packing.ts';
import type { Steps } from '../protocol.ts';
import { addSpan, type Combine } from './bracketing.ts';
import { CallSignals } from './call-signals.ts';
import type { Holding } from './shelf.ts';
import { stepFailure } from './user-code.ts';

/** After this long, a call lets other calls, messages and cancellations in before its next partition. */
const SLICE_MS = 2;

/**
 * Results that come out of order wait for their neighbours, so a call awaits only a window of its maps at once. As in
 * TCP's slow start, the window widens with each result, but only while results of that size fit in `bytes`.
 */
const WINDOW = { first: 64, growth: 4, least: 8, most: 1024, bytes: 16 * 2 ** 20 };

/** One query over this member's partitions. */
export class Mapping {
  readonly spans: Span[] = [];
  started = 0;
  finished = 0;
  over = false;
  aborter: AbortController | undefined;
  /** Some `map` has returned a promise. */
  awaited = false;
  /** It takes no turns until its window has room. */
  parked = false;
  largestResult = 0;

  constructor(
    readonly id: number,
    readonly query: Packed,
    readonly holding: Holding,
  ) {}

  get hasRoom(): boolean {
    const fitting = Math.max(WINDOW.least, WINDOW.bytes / this.largestResult);
    return this.started - this.finished < Math.min(WINDOW.first + WINDOW.growth * this.finished, fitting, WINDOW.most);
  }
}

export interface MapperPorts {
  /** Called once for each mapping. A failed or cancelled one has no spans. */
  done(id: number, spans: Span[] | undefined, error?: ErrorRecord): void;
  /** The mapper is about to leave the thread to others. */
  paused(): void;
}

/** Runs `map` for any number of calls, which take turns. */
export class Mapper {
  private readonly turns = new Fifo<Mapping>();
  private resumption: NodeJS.Immediate | undefined;
  private unfinished = 0;
  private readonly signals = new CallSignals();

  constructor(
    private readonly steps: Steps,
    private readonly combine: Combine,
    private readonly ports: MapperPorts,
  ) {}

  get busy(): boolean {
    return this.unfinished > 0;
  }

  add(mapping: Mapping): void {
    this.unfinished++;
    if (mapping.holding.indices.length === 0) this.end(mapping, mapping.spans);
    else this.turns.push(mapping);
  }

  cancel(mapping: Mapping, error?: ErrorRecord): void {
    if (mapping.over) return;
    this.end(mapping, undefined, error);
    mapping.spans.length = 0;
    mapping.aborter?.abort();
  }

  readonly work = (): void => {
    const { turns } = this;
    clearImmediate(this.resumption);
    this.resumption = undefined;
    const deadline = performance.now() + SLICE_MS;
    for (let mapping = turns.first; mapping; mapping = turns.first) {
      if (!mapping.over) {
        if (mapping.hasRoom) this.mapNext(mapping);
        else mapping.parked = true;
      }
      const hasMore = !mapping.over && !mapping.parked && mapping.started < mapping.holding.indices.length;
      if (!hasMore) turns.shift();
      if (turns.length === 0 || performance.now() < deadline) continue;
      if (hasMore) turns.push(turns.shift() as Mapping);
      this.resumption = setImmediate(this.work);
      break;
    }
    this.ports.paused();
  };

  private mapNext(mapping: Mapping): void {
    const at = mapping.started++;
    const index = mapping.holding.indices[at];
    mapping.aborter ??= this.signals.take();
    const { signal } = mapping.aborter;
    try {
      // Each partition gets its own query: a `map` that changed a shared one would make placement matter.
      const query = mapping.started < mapping.holding.indices.length ? detach(mapping.query) : mapping.query;
      const result = this.steps.map(mapping.holding.data[at], unpack(query), signal);
      if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') this.take(mapping, index, result);
      else {
        mapping.awaited = true;
        Promise.resolve(result)
          .then((value) => this.take(mapping, index, value))
          .catch((cause) => this.fail(mapping, index, cause));
      }
    } catch (cause) {
      this.fail(mapping, index, cause);
    }
  }

  private take(mapping: Mapping, index: number, result: unknown): void {
    if (mapping.over) return;
    const { spans, holding } = mapping;
    const span = { start: index, end: index + 1, value: pack(result, 'its result', this.steps.codec) };
    mapping.largestResult = Math.max(mapping.largestResult, bytesIn(span.value));
    try {
      addSpan(spans, span, holding.total, this.combine);
    } catch (error) {
      this.cancel(mapping, recordError(error));
      return;
    }
    if (++mapping.finished === holding.indices.length) {
      if (!mapping.awaited) this.signals.giveBack(mapping.aborter as AbortController);
      this.end(mapping, spans);
    } else if (mapping.parked && mapping.hasRoom) {
      mapping.parked = false;
      this.turns.push(mapping);
      this.resumption ??= setImmediate(this.work);
    }
  }

  private fail(mapping: Mapping, index: number, cause: unknown): void {
    if (!mapping.over) this.cancel(mapping, recordError(stepFailure(`map of partition ${index}`, cause)));
  }

  private end(mapping: Mapping, spans: Span[] | undefined, error?: ErrorRecord): void {
    mapping.over = true;
    this.unfinished--;
    this.ports.done(mapping.id, spans, error);
  }
}
