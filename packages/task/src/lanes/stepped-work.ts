import { getOrInsert } from '@shoal/base';
import type { NumericArray } from '../values/element-types.ts';
import type { Inbound, InboundOwner } from './inbound.ts';
import { ANY_RANK, type Lane, type Work } from './lane.ts';
import { type Accept, SEGMENT, type Sink, type StepLane, type Steps } from './steps.ts';
import { roundsAhead } from './stray-message.ts';

/** An algorithm, and how its call looks from outside. Its input is captured already. */
export interface StepPlan<Raw, Result> extends Partial<Pick<Work, 'isSend' | 'parkedBytes' | 'into'>> {
  readonly steps: Steps<Raw>;
  /** Turns the algorithm's outcome into the caller's. */
  finish(raw: Raw): Result;
  /** Called once its sends have left. */
  flushed?(): void;
  /**
   * Members may leave the call before one of them finds that their shapes differ. A message of another round is a sign
   * of that, so the call waits for the error that is on its way. This says which messages the shapes decide.
   */
  readonly mayDisagreeOn?: 'segments' | 'receives';
}

/** What the call still wants from one rank. */
interface Posted {
  readonly accepts: Accept[];
  /** Negative if some have come before they were expected. */
  segments: number;
  /** Of the open message. */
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
  onSegment: StepLane['onSegment'] = undefined;
  private readonly plan: StepPlan<Raw, Result>;
  private readonly posted = new Map<number, Posted>();
  /** How many posted receives, and how many expected segments, are not whole yet. */
  private receives = 0;
  private segments = 0;
  private outcome: IteratorResult<boolean | undefined, Raw> | undefined;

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

  send(to: number, tag: number, array: NumericArray, whole?: number): void {
    this.lane.send(to, tag, array, whole);
  }

  receive(from: number, accept: Accept): void {
    this.postedFor(from).accepts.push(accept);
    this.receives++;
  }

  expectSegments(from: number, count: number): void {
    const posted = this.postedFor(from);
    const before = Math.max(0, posted.segments);
    posted.segments += count;
    this.segments += Math.max(0, posted.segments) - before;
  }

  advance(_lane: Lane, from: number): boolean {
    for (let only = from; ; only = ANY_RANK) {
      if (only !== ANY_RANK) this.readFrom(only);
      else for (const rank of this.posted.keys()) this.readFrom(rank);
      if (this.receives > 0) return false;
      if (this.outcome?.done) return this.segments === 0;
      if (this.outcome?.value && this.segments > 0) return false;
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

  private postedFor(rank: number): Posted {
    return getOrInsert(this.posted, rank, () => ({ accepts: [], segments: 0, sink: undefined }));
  }

  private readFrom(rank: number): void {
    const posted = this.posted.get(rank);
    if (!posted) return;
    const inbound = this.lane.from(rank);
    while (posted.sink || posted.accepts.length > 0 || posted.segments > 0) {
      if (this.showsDisagreement(inbound, posted) || !inbound.open()) return;
      const isSegment = inbound.tag === SEGMENT;
      // Without a receive, the message waits until the algorithm has got that far.
      posted.sink ??= isSegment
        ? this.onSegment?.(rank, inbound.whole, inbound.total)
        : posted.accepts.shift()?.(inbound.tag, inbound.total);
      const { sink } = posted;
      if (!sink || !fill(sink, inbound)) return;
      posted.sink = undefined;
      if (isSegment) this.expectSegments(rank, -1);
      else this.receives--;
      sink.end?.();
    }
    if (posted.segments === 0) this.posted.delete(rank);
  }

  /** Whether the sender has left segments of an earlier round, or has gone on to a later one without what is due. */
  private showsDisagreement(inbound: Inbound, { accepts, sink }: Posted): boolean {
    const { mayDisagreeOn } = this.plan;
    const frame = !mayDisagreeOn || sink || inbound.isOpen ? undefined : inbound.peek();
    const ahead = frame ? roundsAhead(frame, (inbound.owner as InboundOwner).round) : 0;
    return ahead < 0 ? frame?.tag === SEGMENT : ahead > 0 && (accepts.length === 0 || mayDisagreeOn === 'receives');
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
