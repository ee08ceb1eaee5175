/**
 * A direct call whose messages each fit one frame, made within the call and with no allocation but its result. It sends
 * and expects the same frames as the calls in collectives/direct, so it can give up at any point: `call` then returns
 * undefined, and the general call takes over and skips what was sent.
 *
 * V8 compiles a hot function on a core that a member needs, and compiles a short one again inside each of its callers,
 * the task's own loops included. So this path is a few functions, shared by all operators and too long to be inlined.
 */
import type { CallOptions } from '@shoal/base';
import { areValid } from '../groups/call-options.ts';
import type { CallQueue } from '../groups/call-queue.ts';
import { arraysBeingFilled } from '../groups/filled-arrays.ts';
import type { Inbound } from '../lanes/inbound.ts';
import type { Outbound } from '../lanes/outbound.ts';
import type { StreamLane } from '../lanes/stream-lane.ts';
import { BLOCK_BYTES } from '../reducers/workspace.ts';
import { Frame } from '../transport/frame.ts';
import { keyFor } from '../transport/outbox.ts';
import type { Poller } from '../transport/poller.ts';
import type { PositionWatch } from '../transport/ring.ts';
import { SpinBackoff } from '../transport/spin-policy.ts';
import { arrayTypeOf, BUFFER } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { NUMBER } from '../values/operand.ts';
import { DECLINED, type ShortResult } from './short-results.ts';

/** The part of a value that is meant for one rank. */
export type ShareFor = (value: never, rank: number) => unknown;

const WHOLE: ShareFor = (value) => value;

export interface ShortPlan {
  /** In the order in which the general call sends. */
  readonly targets: readonly number[];
  readonly sources: readonly number[];
  readonly result: ShortResult;
  /** Without it, each target gets the whole value. */
  readonly cut?: ShareFor;
  /** The value is a list of arrays, and not an array. */
  readonly isList?: boolean;
  /** Set for a reduction, which leaves operands of this size or more to the general call. */
  readonly operandBytes?: number;
}

/** How long a call waits before it returns a pending promise. In a crowd one yield can take longer than a spin. */
const WAIT_MS = { spin: 0.25, yield: 0.5, turn: 0, sleep: 0 };
/** Other streams' frames end a wait too, and must not keep the call waiting for ever. */
const MAX_WAITS = 64;

export class ShortPath {
  /** The arguments of the running call, once they are checked. A type is -1 where there is no array. */
  own: NumericArray | undefined = undefined;
  ownType = -1;
  into: NumericArray | undefined = undefined;
  intoType = -1;
  /** The tag and the size of the operand that it has sent. */
  tag = -1;
  whole = 0;
  /** Its sources' messages, in rank order. */
  readonly frames: Frame[];
  readonly rank: number;
  private readonly targets: readonly number[];
  private readonly sources: readonly number[];
  private readonly result: ShortResult;
  private readonly cut: ShareFor;
  private readonly isList: boolean;
  private readonly operandBytes: number;
  private outbounds: Outbound[] = [];
  private inbounds: Inbound[] = [];
  private isOpen = false;
  private readonly lane: StreamLane;
  private readonly poller: Poller;
  private readonly backoff = new SpinBackoff();
  private readonly waitMs: number;
  private waits = 0;
  private readonly number = new Float64Array(1);

  constructor(
    private readonly queue: CallQueue,
    { targets, sources, result, cut = WHOLE, isList = false, operandBytes = -1 }: ShortPlan,
  ) {
    const { lane, membership } = queue;
    this.lane = lane;
    this.rank = lane.rank;
    this.targets = targets;
    this.sources = sources.toSorted((left, right) => left - right);
    this.frames = Array.from(sources, () => new Frame());
    this.result = result;
    this.cut = cut;
    this.isList = isList;
    this.operandBytes = Math.min(operandBytes, 2 ** 30 - 1) | 0;
    this.poller = membership.host.network.poller;
    this.waitMs = Math.min(WAIT_MS[lane.waitMode], membership.host.tuning.spinMs);
  }

  /** Sends `value` to the targets. `own` is this member's part in the result. Either is undefined if there is none. */
  call(value: unknown, own: unknown, options: CallOptions | undefined): Promise<never> | undefined {
    const { queue, lane } = this;
    if (!queue.isClear) return undefined;
    let into: NumericArray | undefined;
    let intoType = -1;
    let root = 0;
    if (options !== undefined) {
      // Options have many shapes. Code that names their properties would be compiled anew for each.
      if (options === null || Object.getPrototypeOf(options) !== Object.prototype) return undefined;
      for (const name in options) {
        const option = options[name as keyof CallOptions] as unknown;
        if (name === 'into') into = option as NumericArray | undefined;
        else if (name === 'root') root = queue.rootOffset(option as string | undefined);
        else if (name !== 'borrow' && name !== 'own' && !areValid(options)) return undefined;
      }
      if (into !== undefined) intoType = arrayTypeOf(into) ?? -1;
      if (root < 0 || (into !== undefined && intoType < 0)) return undefined;
      if (arraysBeingFilled.size > 0 && into !== undefined && arraysBeingFilled.has(into)) return undefined;
    }
    if (this.waits > 0) this.backoff.succeeded();
    this.waits = 0;
    this.into = into;
    this.intoType = intoType;
    lane.root = root;
    const { meter } = queue;
    if (meter !== undefined) meter.started(lane.round);
    // Reading a ring passes on other calls' frames, and one of those may break the group.
    const result = this.send(value, own) && this.receive() && queue.isClear ? this.result(this) : DECLINED;
    this.own = this.into = undefined;
    if (result === DECLINED) return undefined;
    const { inbounds, frames } = this;
    for (let index = 0; index < inbounds.length; index++) inbounds[index].takeWhole(frames[index]);
    if (meter !== undefined) meter.ended(lane.round, false);
    lane.round++;
    lane.sentAhead = 0;
    const pause = queue.pacer.pace();
    return (pause === undefined ? Promise.resolve(result) : resolveAfter(pause, result)) as Promise<never>;
  }

  private send(value: unknown, given: unknown): boolean {
    const { targets, cut, isList, rank, lane, into, intoType, operandBytes, number } = this;
    const count = targets.length;
    const reduces = operandBytes >= 0;
    const isNumber = reduces && typeof value === 'number' && cut === WHOLE;
    if (isNumber) number[0] = value;
    const input = (isNumber ? number : value) as NumericArray;
    const inputType = arrayTypeOf(isList ? given : input) ?? -1;
    const tag = isNumber ? NUMBER : inputType;
    const whole = inputType < 0 || isList ? 0 : input.byteLength;
    if (inputType < 0 && (reduces || count !== 0)) return false;
    const own = (reduces ? cut(input as never, rank) : given) as NumericArray | undefined;
    const ownType = own === undefined ? -1 : (arrayTypeOf(own) ?? -1);
    if (own !== undefined && ownType < 0) return false;
    if (reduces) {
      const total = (own as NumericArray).byteLength;
      if (inputType === BUFFER || (whole >= operandBytes && !isNumber)) return false;
      if (into !== undefined && (tag !== intoType || into.byteLength !== total)) return false;
      // Blocks are combined in turn, so a result that overlaps its input could overwrite a later block.
      if (into !== undefined && total > BLOCK_BYTES && into !== input && into.buffer === input.buffer) return false;
    }
    this.own = own;
    this.ownType = ownType;
    this.tag = tag;
    this.whole = whole;
    if (!this.isOpen) this.open();
    const { outbounds } = this;
    const key = keyFor(cut === WHOLE ? count : 1, whole);
    for (let index = 0; index < count; index++) {
      const array = cut(input as never, targets[index]) as NumericArray;
      const type = arrayTypeOf(array);
      if (type === undefined) return false;
      const outbound = outbounds[index];
      const length = array.byteLength;
      while (!outbound.trySend(reduces ? tag : type, array, reduces ? whole : length, key)) {
        if (!this.awaitRoom(outbound, length)) return false;
      }
      lane.sentAhead++;
    }
    return true;
  }

  /** Returns true once each source's message is there, whole in one frame. */
  private receive(): boolean {
    const { inbounds, frames } = this;
    const count = inbounds.length;
    // The second pass is for the frames that another call has moved, when reading a later ring has resumed it.
    for (let turn = 0; turn < 2 * count - 1; ) {
      const index = turn < count ? turn : turn - count;
      const inbound = inbounds[index];
      const frame = inbound.peek();
      if (frame === undefined) {
        if (inbound.source === undefined || !this.waitBriefly(undefined)) return false;
        continue;
      }
      if (frame.length !== frame.total || !inbound.isForOwner(frame)) return false;
      frames[index] = frame;
      turn++;
    }
    return true;
  }

  private awaitRoom(outbound: Outbound, length: number): boolean {
    const room = outbound.roomFor(length);
    if (room === undefined) return false;
    return this.poller.takeCredits() || this.waitBriefly(outbound.hasCreditFor(length) ? room : undefined);
  }

  private open(): void {
    this.outbounds = Array.from(this.targets, (rank) => this.lane.to(rank));
    this.inbounds = Array.from(this.sources, (rank) => this.lane.from(rank));
    this.isOpen = true;
  }

  /**
   * A wait within the call is in vain whenever the peer waits for a call that this task has yet to make, as when both
   * receive before they send. So each queue learns by its own backoff whether to wait at all.
   */
  private waitBriefly(room: PositionWatch | undefined): boolean {
    const { backoff, queue } = this;
    if (this.waitMs === 0 || this.waits++ === MAX_WAITS) return this.giveUp();
    if (this.waits === 1) {
      if (!backoff.allowsPolling()) return this.giveUp();
      queue.meter?.suspended();
    }
    if (this.poller.awaitNews(this.lane.waitMode, this.waitMs, room)) return true;
    backoff.failed();
    return this.giveUp();
  }

  private giveUp(): false {
    this.waits = 0;
    return false;
  }
}

function resolveAfter(pause: Promise<void>, result: unknown): Promise<unknown> {
  return pause.then(() => result);
}
