import { Fifo } from '@shoal/base';
import { keyFor, UNSHARED } from '../transport/outbox.ts';
import type { PolledLane } from '../transport/poller.ts';
import type { WaitMode } from '../transport/spin-policy.ts';
import { bytesOf } from '../values/arrays.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import type { NumericArray } from '../values/element-types.ts';
import { borrowMemory, returnMemory } from '../values/spare-memory.ts';
import type { Inbound, InboundOwner } from './inbound.ts';
import { ANY_RANK, type Lane, type Work } from './lane.ts';
import type { Outbound, OutboundOwner } from './outbound.ts';
import type { Streams } from './streams.ts';

export interface LaneListener {
  finished(): void;
  failed(error: unknown): void;
}

/**
 * A call that reads a ring passes on the frames that are in its way. The lanes that those wake wait here until it has
 * stopped, or they could move frames that it is still looking at.
 */
const woken = new Fifo<StreamLane>();
let isAdvancing = false;

const DETACHED = 'an array was detached or resized while the call was using it';

/** Runs one call at a time over an operator's streams, resuming it straight from the frame that it waits for. */
export class StreamLane implements Lane, InboundOwner, OutboundOwner, PolledLane {
  readonly rank: number;
  readonly size: number;
  readonly waitMode: WaitMode;
  /** How many calls have finished. */
  round = 0;
  /** The root that the running call named, as frames give it. */
  root = 0;
  /** Changes whenever bytes move, so that a slow transfer is not taken for a stall. */
  progress = 0;
  queuedMayChange = false;
  /** How many of the next call's first messages the short path has sent already. */
  sentAhead = 0;
  private work: Work | undefined = undefined;
  /** The work is done, and only its sends have yet to leave. */
  private isFlushing = false;
  /** The size that `into` had when the work started, or -1 once memory that it sends from is gone. */
  private intoBytes = 0;
  private readonly inbounds: (Inbound | undefined)[] = [];
  private readonly outbounds: (Outbound | undefined)[] = [];
  /** The same inbound streams, without the gaps. */
  private readonly usedInbounds: Inbound[] = [];
  private readonly backedUp: Outbound[] = [];
  private readonly captured: Uint8Array[] = [];
  private lastSent: { array: NumericArray; bytes: Uint8Array } | undefined = undefined;

  constructor(
    readonly streams: Streams,
    private readonly listener: LaneListener,
  ) {
    this.rank = streams.member.rank;
    this.size = streams.member.size;
    this.waitMode = streams.member.waitMode;
  }

  get flushed(): boolean {
    return this.backedUp.length === 0;
  }

  get isRunning(): boolean {
    return this.work !== undefined;
  }

  get needsAnyRing(): boolean {
    const { backedUp } = this;
    for (let index = 0; index < backedUp.length; index++) if (backedUp[index].needsCredit) return true;
    return this.work?.awaitedRanks !== undefined || this.awaitsUnknownSource();
  }

  get needsEvent(): boolean {
    const { backedUp } = this;
    for (let index = 0; index < backedUp.length; index++) if (backedUp[index].needsEvent) return true;
    return this.work?.needsEvent === true || this.awaitsUnknownSource();
  }

  run(work: Work): void {
    this.work = work;
    this.isFlushing = false;
    this.intoBytes = work.into === undefined ? 0 : work.into.byteLength;
    this.queuedMayChange = work.uncapturedBytes > 0;
    this.wake(ANY_RANK);
  }

  wake(from: number): void {
    const { work } = this;
    if (!work) return;
    if (isAdvancing) {
      woken.push(this);
      return;
    }
    isAdvancing = true;
    try {
      if (this.intoBytes !== (work.into === undefined ? 0 : work.into.byteLength)) throw new Error(DETACHED);
      if (!this.isFlushing) this.isFlushing = work.advance(this, from);
      isAdvancing = false;
    } catch (error) {
      isAdvancing = false;
      this.work = undefined;
      this.listener.failed(error);
    }
    if (this.work === work && this.isFlushing && this.backedUp.length === 0) this.finish();
    while (woken.length > 0) woken.shift()?.wake(ANY_RANK);
  }

  poll(): boolean {
    const { progress, round } = this;
    this.wake(ANY_RANK);
    return this.progress !== progress || this.round !== round;
  }

  open(to: number, tag: number, total: number): void {
    const outbound = this.to(to);
    outbound.push({ tag, total, whole: total, key: UNSHARED });
    this.pump(outbound);
  }

  write(to: number, bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    const outbound = this.to(to);
    outbound.push(bytes);
    this.pump(outbound);
  }

  send(to: number, tag: number, array: NumericArray, whole = array.byteLength, key = UNSHARED): void {
    if (this.sentAhead > 0) {
      this.sentAhead--;
      return;
    }
    const outbound = this.outbounds[to] ?? this.to(to);
    if (outbound.trySend(tag, array, whole, key)) return;
    // One view for all its receivers, so that `captureUnsent` copies it once.
    if (this.lastSent?.array !== array) this.lastSent = { array, bytes: bytesOf(array) };
    const { bytes } = this.lastSent;
    outbound.push({ tag, total: bytes.length, whole, key });
    if (bytes.length > 0) outbound.push(bytes);
    this.pump(outbound);
  }

  sendToEach(targets: readonly number[], tag: number, array: NumericArray): void {
    const key = keyFor(targets.length, array.byteLength);
    for (let index = 0; index < targets.length; index++) this.send(targets[index], tag, array, array.byteLength, key);
  }

  from(rank: number): Inbound {
    return this.inbounds[rank] ?? this.adoptInbound(rank);
  }

  expectCapture(): void {
    this.queuedMayChange = true;
  }

  captureUnsent(): void {
    this.queuedMayChange = false;
    if (this.backedUp.length === 0) return;
    const starts = new Map<Uint8Array, number>();
    for (const [chunk, start] of this.backedUp.flatMap((outbound) => outbound.unsent())) {
      starts.set(chunk, Math.min(start, starts.get(chunk) ?? start));
    }
    const copies = new Map<Uint8Array, Uint8Array>();
    for (const [chunk, start] of starts) {
      const copy = borrowMemory(chunk.length);
      copyBytes(copy, start, chunk.subarray(start));
      copies.set(chunk, copy);
      this.captured.push(copy);
    }
    for (const outbound of this.backedUp) outbound.replaceChunks(copies);
    this.lastSent = undefined;
  }

  drained(outbound: Outbound): void {
    this.backedUp.splice(this.backedUp.indexOf(outbound), 1);
    if (this.backedUp.length === 0) this.wake(ANY_RANK);
  }

  detached(): void {
    this.intoBytes = -1;
    this.wake(ANY_RANK);
  }

  /** The ranks that the running call needs something from: a message, or room for one. */
  waitingFor(): number[] {
    if (this.work?.awaitedRanks) return this.work.awaitedRanks();
    const senders = this.inbounds.flatMap((inbound, rank) => (inbound?.awaited ? [rank] : []));
    const receivers = this.outbounds.flatMap((outbound, rank) => (outbound?.idle === false ? [rank] : []));
    return [...new Set([...senders, ...receivers])].sort((left, right) => left - right);
  }

  sentBytes(): [rank: number, bytes: number][] {
    return this.outbounds.flatMap((outbound, rank) => (outbound ? [[rank, outbound.bytes]] : []));
  }

  /** Bytes so far. */
  traffic(): { sent: number; received: number } {
    return {
      sent: this.sentBytes().reduce((total, [, bytes]) => total + bytes, 0),
      received: this.usedInbounds.reduce((total, { bytes }) => total + bytes, 0),
    };
  }

  /** Forgets a call that has neither sent nor received anything, and leaves the lane usable. */
  withdraw(): void {
    for (const inbound of this.usedInbounds) inbound.awaited = false;
    this.work = undefined;
  }

  /** After this, no memory that a call gave is read or written again. */
  close(): void {
    if (!isAdvancing) this.work?.cancel?.();
    this.work = this.lastSent = undefined;
    for (const stream of [...this.usedInbounds, ...Object.values(this.outbounds)]) stream?.close();
    this.backedUp.length = 0;
  }

  private finish(): void {
    this.work = this.lastSent = undefined;
    this.round++;
    while (this.captured.length > 0) returnMemory(this.captured.pop() as Uint8Array);
    this.listener.finished();
  }

  private awaitsUnknownSource(): boolean {
    const { usedInbounds } = this;
    for (let index = 0; index < usedInbounds.length; index++) {
      if (usedInbounds[index].awaited && !usedInbounds[index].source) return true;
    }
    return false;
  }

  private adoptInbound(rank: number): Inbound {
    const inbound = this.streams.from(rank);
    inbound.owner = this;
    this.inbounds[rank] = inbound;
    this.usedInbounds.push(inbound);
    return inbound;
  }

  to(rank: number): Outbound {
    const outbound = this.outbounds[rank] ?? this.streams.to(rank);
    outbound.owner = this;
    this.outbounds[rank] = outbound;
    return outbound;
  }

  private pump(outbound: Outbound): void {
    const wasBackedUp = this.backedUp.includes(outbound);
    outbound.pump();
    if (!outbound.idle && !wasBackedUp) this.backedUp.push(outbound);
  }
}
