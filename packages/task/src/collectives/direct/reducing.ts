/**
 * A named reduction in one step. Each member that needs a result gets everyone's operand, and combines them in rank
 * order, a block at a time, so that all get the same bits. Every head names its sender's type and length.
 *
 * For a reduceScatter each member gets only its share of every operand. A large allReduce does the same, and then the
 * members exchange their finished shares. That is safe in place: a finished share reaches a member only after its own
 * part in that share has left.
 */
import type { Inbound } from '../../lanes/inbound.ts';
import type { Lane, Work } from '../../lanes/lane.ts';
import { type Accumulator, accumulatorFor } from '../../reducers/combine.ts';
import { BLOCK_BYTES } from '../../reducers/workspace.ts';
import { allocate } from '../../values/allocate.ts';
import { arrayTypeOf, elementTypeOf, fits, newArray } from '../../values/arrays.ts';
import type { NamedReducer, NumericArray } from '../../values/element-types.ts';
import { sliceOf } from '../../values/memory.ts';
import {
  combineEncoded,
  describeShape,
  FLOAT64,
  fromOperand,
  isArrayType,
  isEncoded,
  NUMBER,
  toOperand,
} from '../../values/operand.ts';
import { deliver } from '../../values/payload.ts';
import { ShapeMismatch } from '../agreement.ts';
import { shareOf } from '../even-shares.ts';
import { captureArray } from './sending.ts';

export interface ReductionPlan {
  readonly reducer: NamedReducer;
  /** How many ranks, from the first, the result combines: all, except in a scan. */
  readonly ranks: number;
  /** The others among those, and the ranks that need this member's operand. */
  readonly others: readonly number[];
  readonly targets: readonly number[];
  /** The root of a reduce need not pass an operand. */
  readonly mayAddNothing: boolean;
  /** Whether the result is only this member's share. */
  readonly scatters: boolean;
  /** An allReduce of at least this size goes in shares. */
  readonly sharesFromBytes: number;
}

const SENDING = 0;
const AGREEING = 1;
const COMBINING = 2;
const SPREADING = 3;

export class Reducing implements Work {
  readonly isSend = false;
  readonly parkedBytes = undefined;
  uncapturedBytes = 0;
  private stage = SENDING;
  /** An array type, an operand's, or -1 at a root that has no operand and has not heard the others'. */
  private type = -1;
  private whole = 0;
  private input: NumericArray | undefined = undefined;
  /** What this member adds to the range that it combines, and where that range goes. */
  private own: NumericArray | undefined = undefined;
  private combined: NumericArray | undefined = undefined;
  private output: NumericArray | undefined = undefined;
  private inShares = false;
  private position = 0;
  private accumulator: Accumulator | undefined = undefined;
  private encoded: (Uint8Array | undefined)[] | undefined = undefined;
  /** By rank, what is still being received whole: finished shares, or encoded operands. */
  private pending: (NumericArray | undefined)[] | undefined = undefined;

  /** `into` has been checked against `value`, if there is one. */
  constructor(
    private readonly plan: ReductionPlan,
    value: unknown,
    readonly into: NumericArray | undefined,
    borrow: boolean | undefined,
  ) {
    const arrayType = arrayTypeOf(value);
    if (arrayType !== undefined) {
      this.type = arrayType;
      this.input = value as NumericArray;
      if (!borrow) this.uncapturedBytes = this.input.byteLength;
    } else if (typeof value === 'number') {
      this.type = NUMBER;
      this.input = new Float64Array(1);
      this.input[0] = value;
    } else if (value !== undefined || !plan.mayAddNothing) {
      ({ type: this.type, bytes: this.input } = toOperand(value, plan.reducer));
    }
  }

  capture(lane: Lane): void {
    this.uncapturedBytes = 0;
    if (this.stage === SENDING) {
      this.input = captureArray(this.input as NumericArray);
      return;
    }
    lane.captureUnsent();
    const { position } = this;
    const own = this.own as NumericArray;
    const combined = this.combined as NumericArray;
    if (own === combined) return;
    combined.set(sliceOf(own, position, own.byteLength) as never, position / own.BYTES_PER_ELEMENT);
    this.own = combined;
  }

  advance(lane: Lane): boolean {
    if (this.stage === SENDING) this.send(lane);
    if (this.stage === AGREEING && !this.agree(lane)) return false;
    if (isEncoded(this.type)) return this.combineEncoded(lane);
    if (this.stage === COMBINING) {
      if (!this.combine(lane)) return false;
      for (const rank of this.plan.others) lane.from(rank).end();
      if (this.inShares && !this.plan.scatters) this.spread(lane);
    }
    return this.stage !== SPREADING || this.receiveWhole(lane);
  }

  result(): unknown {
    const { type, into } = this;
    const output = this.output as NumericArray;
    if (isArrayType(type)) return output === into ? into : deliver(output, into);
    return deliver(type === NUMBER ? output[0] : fromOperand({ type, bytes: output as Uint8Array }, undefined), into);
  }

  private send(lane: Lane): void {
    const { plan, type, into } = this;
    const { targets } = plan;
    let { input } = this;
    this.stage = AGREEING;
    if (!input) return;
    const whole = input.byteLength;
    const isArray = isArrayType(type);
    this.whole = whole;
    this.inShares = plan.scatters || (isArray && whole >= plan.sharesFromBytes);
    if (into && into !== input && overlap(into, input)) input = captureArray(input);
    // A whole operand is about to be overwritten, and so must not be read by a send any more.
    const overwritesSent = !this.inShares && (into === input || !isArray);
    if (overwritesSent) lane.expectCapture();
    if (this.inShares) for (const to of targets) lane.send(to, type, shareOf(input, lane.size, to), whole);
    else lane.sendToEach(targets, type, input);
    this.own = this.inShares ? shareOf(input, lane.size, lane.rank) : input;
    this.output = isArray ? (into ?? newArray(type, plan.scatters ? this.own.byteLength : whole)) : input;
    this.combined = this.inShares && !plan.scatters ? shareOf(this.output, lane.size, lane.rank) : this.output;
    if (this.output === input) this.own = this.combined;
    if (overwritesSent) lane.captureUnsent();
  }

  private agree(lane: Lane): boolean {
    const { others } = this.plan;
    let allOpen = true;
    for (let index = 0; index < others.length; index++) if (!lane.from(others[index]).open()) allOpen = false;
    if (!allOpen) return false;
    if (this.type < 0) this.adoptShape(lane.from(others[0]));
    const type = elementTypeOf(this.type);
    for (let index = 0; index < others.length; index++) {
      const { tag, whole } = lane.from(others[index]);
      if (elementTypeOf(tag) !== type || (whole !== this.whole && !isEncoded(type))) throw this.mismatch(lane);
    }
    if (!isEncoded(type)) this.accumulator = accumulatorFor(this.plan.reducer, type === NUMBER ? FLOAT64 : type);
    this.stage = COMBINING;
    return true;
  }

  private adoptShape({ tag, whole }: Inbound): void {
    const { into } = this;
    this.type = elementTypeOf(tag);
    this.whole = whole;
    if (isEncoded(tag)) return;
    const fillsInto = into && isArrayType(tag) && fits(into, tag, whole);
    this.output = this.combined = fillsInto ? into : newArray(tag === NUMBER ? FLOAT64 : this.type, whole);
  }

  private mismatch(lane: Lane): ShapeMismatch {
    const shapes = new Map<string, number[]>();
    for (const rank of this.input ? [lane.rank, ...this.plan.others] : this.plan.others) {
      const { tag, whole } = rank === lane.rank ? { tag: this.type, whole: this.whole } : lane.from(rank);
      const shape = describeShape(tag, whole);
      shapes.set(shape, [...(shapes.get(shape) ?? []), rank]);
    }
    return new ShapeMismatch(shapes);
  }

  private combine(lane: Lane): boolean {
    const { own } = this;
    const { others, ranks } = this.plan;
    const accumulator = this.accumulator as Accumulator;
    const combined = this.combined as NumericArray;
    const { memory } = accumulator;
    const total = combined.byteLength;
    while (this.position < total) {
      const { position } = this;
      let length = Math.min(BLOCK_BYTES, total - position);
      for (let index = 0; index < others.length; index++)
        length = Math.min(length, lane.from(others[index]).available());
      if (length === 0) return false;
      let at = 0;
      for (let rank = 0; rank < ranks; rank++) {
        if (rank !== lane.rank) lane.from(rank).read(memory.bytes, at, length);
        else if (own) memory.store(at, sliceOf(own, position, position + length), arrayTypeOf(own) as number);
        else continue;
        if (at > 0) accumulator.kernel(length);
        at = BLOCK_BYTES;
      }
      accumulator.copyTo(combined, position, length);
      this.position += length;
    }
    return true;
  }

  private spread(lane: Lane): void {
    const output = this.output as NumericArray;
    this.stage = SPREADING;
    this.pending = [];
    lane.sendToEach(this.plan.others, this.type, this.combined as NumericArray);
    for (const rank of this.plan.others) this.pending[rank] = shareOf(output, lane.size, rank);
  }

  private receiveWhole(lane: Lane): boolean {
    const { others } = this.plan;
    const pending = this.pending as (NumericArray | undefined)[];
    let isWhole = true;
    for (let index = 0; index < others.length; index++) {
      const rank = others[index];
      const target = pending[rank];
      if (!target) continue;
      if (lane.from(rank).open() && lane.from(rank).fill(target)) pending[rank] = undefined;
      else isWhole = false;
    }
    return isWhole;
  }

  private combineEncoded(lane: Lane): boolean {
    this.encoded ??= Array.from({ length: this.plan.ranks }, (_, rank) =>
      rank === lane.rank ? (this.input as Uint8Array | undefined) : allocate(lane.from(rank).total),
    );
    this.pending ??= [...this.encoded];
    if (!this.receiveWhole(lane)) return false;
    const operands = this.encoded.filter((bytes) => bytes !== undefined);
    this.output = operands.reduce((left, right) => combineEncoded(this.plan.reducer, this.type, left, right));
    return true;
  }
}

function overlap(one: NumericArray, other: NumericArray): boolean {
  if (one.buffer !== other.buffer) return false;
  return one.byteOffset < other.byteOffset + other.byteLength && other.byteOffset < one.byteOffset + one.byteLength;
}
