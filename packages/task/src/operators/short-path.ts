/**
 * A direct call whose messages each fit one frame, made within the call and with no allocation but its result. It sends
 * and expects the same frames as the calls in collectives/direct, so it can give up at any point: each method then
 * returns undefined, and the general call takes over and skips what was sent.
 *
 * A job makes its first thousands of calls before V8 has optimised anything, and every function that turns hot is then
 * compiled on a core that a member needs. So this path is a few long functions, shared by all operators.
 */
import type { CallOptions } from '@shoal/base';
import type { ReductionPlan } from '../collectives/direct/reducing.ts';
import { shareOf } from '../collectives/even-shares.ts';
import type { CallQueue } from '../groups/call-queue.ts';
import { arraysBeingFilled } from '../groups/filled-arrays.ts';
import type { Inbound } from '../lanes/inbound.ts';
import type { Outbound } from '../lanes/outbound.ts';
import { type Accumulator, accumulatorFor } from '../reducers/combine.ts';
import { BLOCK_BYTES } from '../reducers/workspace.ts';
import type { Frame } from '../transport/frame.ts';
import type { Pipe } from '../transport/pipe.ts';
import type { Poller } from '../transport/poller.ts';
import { SpinBackoff } from '../transport/spin-policy.ts';
import { arrayTypeOf, BUFFER, newArray } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { copyInto } from '../values/memory.ts';
import { FLOAT64, NUMBER } from '../values/operand.ts';

export interface ShortOptions extends CallOptions {
  readonly into?: unknown;
}

/** What each target gets: the whole array, its even share among all or among the others, or its entry in a list. */
export const WHOLE = 0;
export const SHARE = 1;
export const SHARE_WITHOUT_OWN = 2;
export const ENTRY = 3;

/** How long a call waits before it returns a pending promise. In a crowd one yield can take longer than a spin. */
const WAIT_MS = { spin: 0.05, yield: 0.5, turn: 0, sleep: 0 };
/** Other streams' frames end a wait too, and must not keep the call waiting for ever. */
const MAX_WAITS = 64;

const number = new Float64Array(1);

export class ShortPath {
  private outbounds: Outbound[] | undefined = undefined;
  /** In rank order. */
  private inbounds: Inbound[] = [];
  private readonly rank: number;
  private readonly size: number;
  private readonly poller: Poller;
  private readonly backoff = new SpinBackoff();
  private readonly waitMs: number;
  /** Of the running call. */
  private waits = 0;
  /** The checked `into` of the running call, and its type. */
  private into: NumericArray | undefined = undefined;
  private intoType = -1;

  /** `targets` are in the order in which the general call sends. */
  constructor(
    private readonly queue: CallQueue,
    private readonly targets: readonly number[],
    private readonly sources: readonly number[],
    private readonly cut: number = WHOLE,
  ) {
    const { lane, membership } = queue;
    this.rank = lane.rank;
    this.size = lane.size;
    this.poller = membership.host.network.poller;
    this.waitMs = Math.min(WAIT_MS[lane.waitMode], membership.host.tuning.spinMs);
  }

  /** A scatter's root gets its own share back, which is empty. */
  send(value: unknown, options: ShortOptions | undefined): Promise<never> | undefined {
    const type = arrayTypeOf(value);
    if (type === undefined || !this.begin(options) || !this.sendAll(type, value as NumericArray)) return undefined;
    return this.queue.endShortCall(this.cut === WHOLE ? undefined : newArray(type, 0)) as Promise<never>;
  }

  receive(options: ShortOptions | undefined): Promise<never> | undefined {
    if (!this.begin(options) || !this.awaitAll()) return undefined;
    const inbound = this.inbounds[0];
    const frame = inbound.peek() as Frame;
    const { tag, length } = frame;
    let target = this.into;
    if (tag > BUFFER || (target !== undefined && (tag !== this.intoType || target.byteLength !== length)))
      return undefined;
    target ??= newArray(tag, length);
    copyInto(target, tag, 0, frame.buffer, frame.start, length);
    inbound.takeWhole(frame);
    return this.queue.endShortCall(target) as Promise<never>;
  }

  /** Sends `value`, and returns every source's array and `own`, in rank order. Without `own` there is no such entry. */
  collect(
    value: unknown,
    own: unknown,
    options: ShortOptions | undefined,
    present?: (values: unknown[]) => unknown,
  ): Promise<never> | undefined {
    const ownType = own === undefined ? -1 : arrayTypeOf(own);
    if (ownType === undefined || !this.begin(options)) return undefined;
    if (value !== undefined && !this.sendAll(arrayTypeOf(value) ?? ownType, value as NumericArray)) return undefined;
    if (!this.awaitAll()) return undefined;
    const { inbounds, into, intoType, rank } = this;
    const ownArray = own as NumericArray | undefined;
    let bytes = ownArray === undefined ? 0 : ownArray.byteLength;
    let ownStart = 0;
    for (let index = 0; index < inbounds.length; index++) {
      const { tag, length } = inbounds[index].peek() as Frame;
      if (into === undefined ? tag > BUFFER : tag !== intoType) return undefined;
      if (index < rank) ownStart += length;
      bytes += length;
    }
    let ownResult: NumericArray | undefined;
    if (into !== undefined && (bytes !== into.byteLength || (ownArray !== undefined && ownType !== intoType)))
      return undefined;
    // The caller's own array goes first, since it may be a part of `into`.
    if (ownArray !== undefined) {
      const start = ownStart / ownArray.BYTES_PER_ELEMENT;
      ownResult =
        into === undefined ? newArray(ownType, ownArray.byteLength) : into.subarray(start, start + ownArray.length);
      ownResult.set(ownArray as never);
    }
    const values: NumericArray[] = [];
    let end = 0;
    for (let index = 0; index <= inbounds.length; index++) {
      if (index === rank && ownResult !== undefined) {
        values.push(ownResult);
        end += ownResult.length;
      }
      if (index === inbounds.length) break;
      const frame = inbounds[index].peek() as Frame;
      const { tag, length } = frame;
      const target =
        into === undefined ? newArray(tag, length) : into.subarray(end, end + length / into.BYTES_PER_ELEMENT);
      copyInto(target, tag, 0, frame.buffer, frame.start, length);
      inbounds[index].takeWhole(frame);
      values.push(target);
      end += target.length;
    }
    return this.queue.endShortCall(present === undefined ? values : present(values)) as Promise<never>;
  }

  reduce(plan: ReductionPlan, value: unknown, options: ShortOptions | undefined): Promise<never> | undefined {
    const isNumber = typeof value === 'number' && this.cut === WHOLE;
    const type = isNumber ? FLOAT64 : arrayTypeOf(value);
    if (type === undefined || type === BUFFER || !this.begin(options)) return undefined;
    if (isNumber) number[0] = value;
    const input = isNumber ? number : (value as NumericArray);
    const tag = isNumber ? NUMBER : type;
    const whole = input.byteLength;
    const { inbounds, into, rank, size } = this;
    const own = this.cut === WHOLE ? input : shareOf(input, size, rank);
    const total = own.byteLength;
    if (into !== undefined && (tag !== this.intoType || into.byteLength !== total)) return undefined;
    // Blocks are combined in turn, so a result that overlaps its input could overwrite a later block.
    const mayOverlap = into !== undefined && total > BLOCK_BYTES && into !== input && into.buffer === input.buffer;
    if ((whole >= plan.sharesFromBytes && !isNumber) || mayOverlap || !this.sendAll(tag, input) || !this.awaitAll())
      return undefined;
    for (let index = 0; index < inbounds.length; index++) {
      const frame = inbounds[index].peek() as Frame;
      if (frame.tag !== tag || frame.whole !== whole) return undefined;
    }
    // Another group's call may have used it while this one passed frames on.
    if (isNumber) number[0] = value;
    const output = into ?? (isNumber ? number : newArray(type, total));
    const { memory, kernel }: Accumulator = accumulatorFor(plan.reducer, type);
    const width = input.BYTES_PER_ELEMENT;
    for (let start = 0; start < total; start += BLOCK_BYTES) {
      const length = Math.min(total - start, BLOCK_BYTES);
      for (let from = 0; from < plan.ranks; from++) {
        const at = from === 0 ? 0 : BLOCK_BYTES;
        if (from === rank) {
          memory.store(at, length === total ? own : own.subarray(start / width, (start + length) / width), type);
        } else {
          const frame = inbounds[from < rank ? from : from - 1].peek() as Frame;
          copyInto(memory.viewOf(type), type, at, frame.buffer, frame.start + start, length);
        }
        if (from > 0) kernel(length);
      }
      copyInto(output, type, start, memory.buffer, 0, length);
    }
    for (let index = 0; index < inbounds.length; index++) inbounds[index].takeWhole(inbounds[index].peek() as Frame);
    return this.queue.endShortCall(isNumber ? number[0] : output) as Promise<never>;
  }

  private begin(options: ShortOptions | undefined): boolean {
    if (!this.queue.beginShortCall(options)) return false;
    if (this.waits > 0) this.backoff.succeeded();
    this.waits = 0;
    if (this.outbounds === undefined) {
      const { lane } = this.queue;
      this.outbounds = this.targets.map((rank) => lane.to(rank));
      this.inbounds = this.sources.toSorted((left, right) => left - right).map((rank) => lane.from(rank));
    }
    const into = options?.into as NumericArray | undefined;
    this.into = into;
    if (into === undefined) return true;
    this.intoType = arrayTypeOf(into) ?? -1;
    return this.intoType >= 0 && (arraysBeingFilled.size === 0 || !arraysBeingFilled.has(into));
  }

  private sendAll(tag: number, value: NumericArray | readonly unknown[]): boolean {
    const { targets, cut, rank, size } = this;
    const outbounds = this.outbounds as Outbound[];
    const { lane } = this.queue;
    for (let index = 0; index < targets.length; index++) {
      const to = targets[index];
      let array = value as NumericArray;
      let type: number | undefined = tag;
      if (cut === ENTRY) {
        array = value[to] as NumericArray;
        type = arrayTypeOf(array);
        if (type === undefined) return false;
      } else if (cut !== WHOLE) {
        array = cut === SHARE ? shareOf(array, size, to) : shareOf(array, size - 1, to < rank ? to : to - 1);
      }
      const whole = cut === SHARE ? (value as NumericArray).byteLength : array.byteLength;
      const outbound = outbounds[index];
      while (!outbound.trySend(type, array, whole)) {
        const length = array.byteLength;
        if (!outbound.maySendSoon(length)) return false;
        if (!this.poller.takeCredits() && !this.waitBriefly(outbound.fullPipe(length))) return false;
      }
      lane.sentAhead++;
    }
    return true;
  }

  /** Returns true once each source's message is there, whole in one frame. */
  private awaitAll(): boolean {
    const { inbounds } = this;
    for (let index = 0; index < inbounds.length; index++) {
      const inbound = inbounds[index];
      let frame = inbound.peek();
      while (frame === undefined) {
        if (inbound.source === undefined || !this.waitBriefly(undefined)) return false;
        frame = inbound.peek();
      }
      if (frame.length !== frame.total || !inbound.isForOwner(frame)) return false;
    }
    return true;
  }

  /**
   * A wait within the call is in vain whenever the peer waits for a call that this task has yet to make, as when both
   * receive before they send. So each queue learns by its own backoff whether to wait at all.
   */
  private waitBriefly(pipe: Pipe | undefined): boolean {
    const { backoff, queue } = this;
    if (this.waitMs === 0 || this.waits++ === MAX_WAITS) return this.giveUp();
    if (this.waits === 1) {
      if (!backoff.allowsPolling()) return this.giveUp();
      queue.meter?.suspended();
    }
    if (this.poller.awaitNews(queue.lane.waitMode, this.waitMs, pipe)) return true;
    backoff.failed();
    return this.giveUp();
  }

  private giveUp(): false {
    this.waits = 0;
    return false;
  }
}
