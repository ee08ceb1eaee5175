import { setMaxListeners } from 'node:events';
import { Fifo } from '@shoal/task';
import { type ErrorRecord, recordError } from '@shoal/wire';
import type { Span } from '../batches.ts';
import { detach, type Packed, pack, unpack } from '../packing.ts';
import type { Steps } from '../protocol.ts';
import { type Combine, pushSpan } from './bracketing.ts';
import type { Holding } from './shelf.ts';
import { stepFailure } from './user-code.ts';

/** After this long, a call lets other calls, messages and cancellations in before its next partition. */
const SLICE_MS = 2;

/** One query over this member's partitions. */
export class Mapping {
  readonly spans: Span[] = [];
  started = 0;
  finished = 0;
  over = false;
  aborter: AbortController | undefined;

  constructor(
    readonly id: number,
    readonly query: Packed,
    readonly holding: Holding,
  ) {}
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
  /** A signal of its own costs more than the rest of a small call, so a `map` that names no third parameter shares one. */
  private readonly sharedSignal: AbortSignal | undefined;

  constructor(
    private readonly steps: Steps,
    private readonly combine: Combine,
    private readonly ports: MapperPorts,
  ) {
    if (steps.map.length === 1 || steps.map.length === 2) this.sharedSignal = createAborter().signal;
  }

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
    mapping.aborter?.abort();
  }

  readonly work = (): void => {
    const { turns } = this;
    clearImmediate(this.resumption);
    this.resumption = undefined;
    const deadline = performance.now() + SLICE_MS;
    for (let mapping = turns.first; mapping; mapping = turns.first) {
      if (!mapping.over) this.mapNext(mapping);
      const hasMore = !mapping.over && mapping.started < mapping.holding.indices.length;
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
    if (!this.sharedSignal) mapping.aborter ??= createAborter();
    const signal = this.sharedSignal ?? (mapping.aborter as AbortController).signal;
    try {
      // Each partition gets its own query: a `map` that changed a shared one would make placement matter.
      const query = mapping.started < mapping.holding.indices.length ? detach(mapping.query) : mapping.query;
      const result = this.steps.map(mapping.holding.data[at], unpack(query), signal);
      if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') this.take(mapping, index, result);
      else {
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
    try {
      pushSpan(spans, span, holding.total, this.combine);
    } catch (error) {
      this.cancel(mapping, recordError(error));
      return;
    }
    if (++mapping.finished === holding.indices.length) this.end(mapping, spans);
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

/** Every partition may listen to the signal, and that is no leak. */
function createAborter(): AbortController {
  const aborter = new AbortController();
  setMaxListeners(0, aborter.signal);
  return aborter;
}
