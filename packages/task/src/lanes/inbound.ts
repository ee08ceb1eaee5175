import { Fifo, ShoalError } from '@shoal/base';
import { type DeferredBytes, type FrameHead, OPEN } from '../transport/pipe.ts';
import { scratch } from '../values/allocate.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import { borrowMemory, returnMemory } from '../values/spare-memory.ts';
import { costOf } from './credit.ts';
import type { Accept, Sink } from './lane.ts';

/** A frame that came before anyone asked for it. */
interface HeldFrame {
  readonly kind: number;
  readonly round: number;
  readonly tag: number;
  readonly total: number;
  readonly bytes: Uint8Array;
}

export interface InboundOwner {
  readonly round: number;
  /** A posted receive is complete. */
  received(): void;
  progressed(): void;
  /** A sink threw, or the stream is not what the algorithm expects. */
  failed(error: unknown): void;
}

/** The bytes of a frame, in memory that outlasts its delivery. */
export function retain(bytes: Uint8Array | DeferredBytes, stable: boolean): Uint8Array {
  if (stable) return bytes as Uint8Array;
  const copy = borrowMemory(bytes.length);
  if (bytes instanceof Uint8Array) copyBytes(copy, 0, bytes);
  else bytes.readInto(copy);
  return copy;
}

/** The messages of one operator from one rank: matched with posted receives, and paid for with credit. */
export class Inbound {
  /** Of all the messages that have started to be accepted. */
  bytes = 0;
  private owner: InboundOwner | undefined;
  private readonly held = new Fifo<HeldFrame>();
  private readonly posted = new Fifo<Accept>();
  private sink: Sink | undefined;
  private offset = 0;
  private total = 0;
  /** The cost of every message that has started to be accepted. */
  private accepted = 0;
  private granted: number;
  private consuming = false;
  private closed = false;

  constructor(
    private readonly window: number,
    private readonly grant: (limit: number) => void,
  ) {
    this.granted = window;
  }

  get awaited(): boolean {
    return this.sink !== undefined || this.posted.length > 0;
  }

  post(owner: InboundOwner, accept: Accept): void {
    this.owner = owner;
    this.posted.push(accept);
    if (this.held.length > 0) this.consumeHeld();
  }

  /** Takes back the receives that no message has matched. */
  withdraw(): void {
    this.posted.take();
  }

  frame(head: FrameHead, bytes: Uint8Array | DeferredBytes, stable: boolean): void {
    if (this.closed) return;
    if (this.awaited && this.held.length === 0) {
      this.consume(head, bytes);
    } else {
      const { kind, round, tag, total } = head;
      this.held.push({ kind, round, tag, total, bytes: retain(bytes, stable) });
    }
  }

  close(): void {
    this.closed = true;
    this.sink = undefined;
    this.held.take();
    this.posted.take();
  }

  private consumeHeld(): void {
    while (!this.consuming && this.awaited && this.held.length > 0) {
      const frame = this.held.shift() as HeldFrame;
      this.consume(frame, frame.bytes);
      returnMemory(frame.bytes);
    }
  }

  private consume(head: Omit<HeldFrame, 'bytes'>, bytes: Uint8Array | DeferredBytes): void {
    const owner = this.owner as InboundOwner;
    this.consuming = true;
    try {
      if (head.kind === OPEN) this.open(head, owner.round);
      const { sink } = this;
      if (!sink || this.offset + bytes.length > this.total)
        throw new ShoalError('BAD_FRAME', 'a segment is out of place');
      if (bytes.length > 0) this.fill(sink, bytes);
      if (this.offset < this.total) {
        owner.progressed();
        return;
      }
      this.sink = undefined;
      sink.end?.();
    } catch (error) {
      owner.failed(error);
      return;
    } finally {
      this.consuming = false;
    }
    owner.received();
  }

  private open({ round, tag, total }: Omit<HeldFrame, 'bytes'>, expectedRound: number): void {
    if (this.sink || round !== expectedRound >>> 0) {
      throw new ShoalError('BAD_FRAME', `a message of round ${round} is out of place`);
    }
    this.accepted += costOf(total);
    // Granting only when half the window is used keeps credit frames rare.
    if (this.granted - this.accepted < this.window / 2) {
      this.granted = this.accepted + this.window;
      this.grant(this.granted);
    }
    this.offset = 0;
    this.total = total;
    this.bytes += total;
    this.sink = (this.posted.shift() as Accept)(tag, total);
  }

  private fill(sink: Sink, bytes: Uint8Array | DeferredBytes): void {
    const { offset } = this;
    const { target } = sink;
    const end = offset + bytes.length;
    this.offset = end;
    if (bytes instanceof Uint8Array) {
      if (!target) {
        sink.segment?.(bytes, offset);
        return;
      }
      copyBytes(target, offset, bytes);
      sink.segment?.(bytes.length === target.length ? target : target.subarray(offset, end), offset);
    } else {
      const place = target ? target.subarray(offset, end) : scratch(bytes.length);
      bytes.readInto(place);
      sink.segment?.(place, offset);
    }
  }
}
