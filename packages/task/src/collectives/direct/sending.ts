/**
 * In a small group on one host, and between two members anywhere, every value goes straight to those who need it, in one
 * step. A typed array is sent from the caller's own memory, and is copied only if its call has to wait.
 */
import type { Lane, Work } from '../../lanes/lane.ts';
import { arrayOver, arrayTypeOf, bytesOf } from '../../values/arrays.ts';
import type { NumericArray } from '../../values/element-types.ts';
import { COPY, type Payload, recycle, sizeOf } from '../../values/payload.ts';
import { returnMemory } from '../../values/spare-memory.ts';
import { partTag } from '../transfer.ts';

/** A typed array travels as it is, and any other value encoded. */
export type Sendable = NumericArray | Payload;

export function sendableBytes(value: Sendable): number {
  return ArrayBuffer.isView(value) ? value.byteLength : sizeOf(value);
}

/** A copy in spare memory. */
export function captureArray(array: NumericArray): NumericArray {
  return arrayOver(COPY(bytesOf(array)), arrayTypeOf(array) as number);
}

function sendToEach(lane: Lane, targets: readonly number[], value: Sendable): void {
  if (ArrayBuffer.isView(value)) lane.sendToEach(targets, arrayTypeOf(value) as number, value);
  else for (const [index, part] of value.parts.entries()) lane.sendToEach(targets, partTag(value, index), part);
}

/** Sends to each of `targets`. `values` has one for all of them, or one per rank. */
export class Sending<Result = void> implements Work<Result> {
  readonly isSend: boolean = true;
  readonly into: NumericArray | undefined = undefined;
  parkedBytes: number | undefined = undefined;
  uncapturedBytes = 0;
  protected hasSent = false;
  private copies: NumericArray[] | undefined = undefined;

  constructor(
    private readonly targets: readonly number[],
    protected readonly values: Sendable[],
    borrow: boolean | undefined,
    private readonly outcome?: Result,
  ) {
    if (borrow) return;
    let largest = 0;
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      const bytes = sendableBytes(value);
      if (ArrayBuffer.isView(value)) this.uncapturedBytes += bytes;
      if (bytes > largest) largest = bytes;
    }
    this.parkedBytes = largest;
  }

  capture(lane: Lane): void {
    this.uncapturedBytes = 0;
    if (this.hasSent) {
      lane.captureUnsent();
      return;
    }
    this.copies = [];
    for (const [index, value] of this.values.entries()) {
      if (!ArrayBuffer.isView(value)) continue;
      const copy = captureArray(value);
      this.values[index] = copy;
      this.copies.push(copy);
    }
  }

  advance(lane: Lane, _from: number): boolean {
    const { targets, values } = this;
    this.hasSent = true;
    if (values.length === 1) sendToEach(lane, targets, values[0]);
    else for (const to of targets) sendToEach(lane, [to], values[to]);
    return true;
  }

  result(): Result {
    const { values, copies } = this;
    for (let index = 0; index < values.length; index++) {
      if (!ArrayBuffer.isView(values[index])) recycle(values[index] as Payload);
    }
    if (copies) for (const copy of copies) returnMemory(bytesOf(copy));
    return this.earlyResult();
  }

  earlyResult(): Result {
    return this.outcome as Result;
  }
}
