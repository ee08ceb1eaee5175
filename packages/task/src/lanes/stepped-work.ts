import type { NumericArray } from '../values/element-types.ts';
import type { Inbound } from './inbound.ts';
import { ANY_RANK, type Lane, type Work } from './lane.ts';
import type { Accept, Sink, StepLane, Steps } from './steps.ts';

/** An algorithm, and how its call looks from outside. Its input is captured already. */
export interface StepPlan<Raw, Result> extends Partial<Pick<Work, 'isSend' | 'parkedBytes' | 'into'>> {
  readonly steps: Steps<Raw>;
  /** Turns the algorithm's outcome into the caller's. */
  finish(raw: Raw): Result;
  /** Called once its sends have left. */
  flushed?(): void;
}

/** The receives that are posted for one rank. */
interface Posted {
  readonly accepts: Accept[];
  sink: Sink | undefined;
}

/** Runs an algorithm that is written as a generator. */
export class SteppedWork<Raw, Result> implements Work<Result>, StepLane {
  readonly rank: number;
  readonly size: number;
  readonly isSend: boolean;
  readonly parkedBytes: number | undefined;
  readonly into: NumericArray | undefined;
  readonly uncapturedBytes = 0;
  private readonly plan: StepPlan<Raw, Result>;
  private readonly posted = new Map<number, Posted>();
  private outcome: IteratorResult<void, Raw> | undefined;

  constructor(
    private readonly lane: Lane,
    prepare: (lane: StepLane) => StepPlan<Raw, Result>,
  ) {
    this.rank = lane.rank;
    this.size = lane.size;
    this.plan = prepare(this);
    this.isSend = this.plan.isSend ?? false;
    this.parkedBytes = this.plan.parkedBytes;
    this.into = this.plan.into;
  }

  open(to: number, tag: number, total: number): void {
    this.lane.open(to, tag, total);
  }

  write(to: number, bytes: Uint8Array): void {
    this.lane.write(to, bytes);
  }

  send(to: number, tag: number, array: NumericArray): void {
    this.lane.send(to, tag, array);
  }

  receive(from: number, accept: Accept): void {
    const posted = this.posted.get(from);
    if (posted) posted.accepts.push(accept);
    else this.posted.set(from, { accepts: [accept], sink: undefined });
  }

  capture(): void {}

  advance(_lane: Lane, from: number): boolean {
    for (let only = from; ; only = ANY_RANK) {
      if (only !== ANY_RANK) this.readFrom(only);
      else for (const rank of this.posted.keys()) this.readFrom(rank);
      if (this.posted.size > 0) return false;
      if (this.outcome?.done) return true;
      this.outcome = this.plan.steps.next();
    }
  }

  result(): Result {
    this.plan.flushed?.();
    return this.plan.finish(this.outcome?.value as Raw);
  }

  earlyResult(): Result {
    return this.plan.finish(undefined as Raw);
  }

  cancel(): void {
    this.plan.steps.return(undefined as Raw);
  }

  private readFrom(rank: number): void {
    const posted = this.posted.get(rank);
    if (!posted) return;
    const inbound = this.lane.from(rank);
    while (posted.sink || posted.accepts.length > 0) {
      if (!inbound.open()) return;
      const sink = posted.sink ?? (posted.accepts.shift() as Accept)(inbound.tag, inbound.total);
      posted.sink = sink;
      if (!fill(sink, inbound)) return;
      posted.sink = undefined;
      sink.end?.();
    }
    this.posted.delete(rank);
  }
}

/** Returns whether the message is whole. */
function fill(sink: Sink, inbound: Inbound): boolean {
  const { target } = sink;
  while (inbound.offset < inbound.total) {
    const { offset } = inbound;
    const length = inbound.available();
    if (length === 0) return false;
    if (target) {
      inbound.read(target, offset, length);
      sink.segment?.(length === target.length ? target : target.subarray(offset, offset + length), offset);
    } else {
      inbound.lend(length, (bytes) => sink.segment?.(bytes, offset));
    }
  }
  inbound.end();
  return true;
}
