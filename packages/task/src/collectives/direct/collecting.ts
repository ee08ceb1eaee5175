import type { Codec } from '@shoal/codec';
import { ANY_RANK, type Lane } from '../../lanes/lane.ts';
import { arrayTypeOf, BUFFER, copyArray, elementTypeOf } from '../../values/arrays.ts';
import type { NumericArray } from '../../values/element-types.ts';
import { collect, toValue } from '../../values/payload.ts';
import { Arrival } from './receiving.ts';
import { captureArray, type Sendable, Sending } from './sending.ts';

export interface Collection {
  readonly targets: readonly number[];
  readonly sources: readonly number[];
  readonly codec: Codec<unknown> | undefined;
  /** Makes the caller's result from the values, which are in rank order. */
  present(values: unknown[], hasOwn: boolean): unknown;
}

/** Sends as `Sending` does, and receives a value from each of `sources`. With `into`, they go straight to their places. */
export class Collecting extends Sending<unknown> {
  override readonly isSend = false;
  private readonly arrivals: Arrival[] = [];
  private missing: number;
  private rank = 0;
  /** The caller's own value is in the result, or is a copy that can be. */
  private isPlaced: boolean;
  private fillsInto = false;
  private overwritesSent = false;

  constructor(
    private readonly collection: Collection,
    values: Sendable[],
    private own: Sendable | undefined,
    override readonly into: NumericArray | undefined,
    borrow: boolean | undefined,
  ) {
    super(collection.targets, values, borrow);
    this.parkedBytes = undefined;
    this.missing = collection.sources.length;
    this.isPlaced = into === undefined;
    if (!ArrayBuffer.isView(own)) return;
    if (into) {
      if (!borrow) this.uncapturedBytes += own.byteLength;
      return;
    }
    this.own = copyArray(own);
    // An allGather sends its copy, and so has nothing to capture.
    if (values[0] === own && values.length === 1) {
      values[0] = this.own;
      this.uncapturedBytes = 0;
    }
  }

  override capture(lane: Lane): void {
    super.capture(lane);
    if (!this.isPlaced && ArrayBuffer.isView(this.own)) this.own = captureArray(this.own);
  }

  override advance(lane: Lane, from: number): boolean {
    const { sources } = this.collection;
    let only = from;
    if (!this.hasSent) {
      const { into } = this;
      this.overwritesSent = into !== undefined && this.values.some((value) => liesIn(value, into.buffer));
      if (this.overwritesSent) lane.expectCapture();
      super.advance(lane, from);
      this.rank = lane.rank;
      for (let rank = 0; rank < lane.size; rank++) this.arrivals.push(new Arrival());
    }
    if (!this.isPlaced) {
      if (!this.place(lane, this.into as NumericArray)) return false;
      only = ANY_RANK;
    }
    if (only !== ANY_RANK) this.readFrom(lane, only);
    else for (let index = 0; index < sources.length; index++) this.readFrom(lane, sources[index]);
    return this.missing === 0;
  }

  override result(): unknown {
    const { arrivals, own, rank } = this;
    const { codec } = this.collection;
    const values: unknown[] = [];
    for (let from = 0; from < arrivals.length; from++) {
      if (from !== rank) values.push(arrivals[from].unpack(codec));
      else if (own !== undefined) values.push(ArrayBuffer.isView(own) ? own : toValue(own, codec));
    }
    // The caller's own payload has just been decoded, which has given its memory back.
    if (own === undefined || ArrayBuffer.isView(own)) super.result();
    return this.collection.present(this.fillsInto ? values : collect(values, this.into), own !== undefined);
  }

  private readFrom(lane: Lane, rank: number): void {
    const arrival = this.arrivals[rank];
    if (arrival.value === undefined && arrival.readFrom(lane.from(rank), undefined)) this.missing--;
  }

  /** A value's place depends on the lengths of those before it, so this waits for every head. */
  private place(lane: Lane, into: NumericArray): boolean {
    const { own } = this;
    const { sources } = this.collection;
    const type = elementTypeOf(arrayTypeOf(into) as number);
    let fits = own === undefined || (ArrayBuffer.isView(own) && elementTypeOf(arrayTypeOf(own) as number) === type);
    let bytes = ArrayBuffer.isView(own) ? own.byteLength : 0;
    let allOpen = true;
    for (let index = 0; index < sources.length; index++) {
      const inbound = lane.from(sources[index]);
      if (!inbound.open()) allOpen = false;
      fits &&= inbound.tag <= BUFFER && elementTypeOf(inbound.tag) === type;
      bytes += inbound.total;
    }
    if (!allOpen) return false;
    this.isPlaced = true;
    this.fillsInto = fits && bytes === into.byteLength;
    if (this.fillsInto) this.cutUp(lane, into);
    else if (ArrayBuffer.isView(own)) this.own = copyArray(own);
    return true;
  }

  private cutUp(lane: Lane, into: NumericArray): void {
    const own = this.own as NumericArray | undefined;
    if (this.overwritesSent) lane.captureUnsent();
    let start = 0;
    for (let rank = 0; rank < lane.size; rank++) {
      const isOwn = rank === lane.rank;
      const end = start + (isOwn ? (own?.length ?? 0) : lane.from(rank).total / into.BYTES_PER_ELEMENT);
      if (!isOwn) {
        this.arrivals[rank].target = into.subarray(start, end);
      } else if (own) {
        // `set` allows for an input that overlaps `into`.
        into.set(own as never, start);
        this.own = into.subarray(start, end);
      }
      start = end;
    }
  }
}

function liesIn(value: Sendable, buffer: ArrayBufferLike): boolean {
  return ArrayBuffer.isView(value) ? value.buffer === buffer : value.parts.some((part) => part.buffer === buffer);
}
