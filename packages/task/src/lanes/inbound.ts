import { Fifo, ShoalError } from '@shoal/base';
import { Frame, type FrameHead, type FrameSource, NO_BYTES, OPEN } from '../transport/frame.ts';
import { arrayTypeOf } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { copyInto } from '../values/memory.ts';
import { COPY } from '../values/payload.ts';
import { returnMemory } from '../values/spare-memory.ts';
import { type CreditWindow, ROUND_MASK } from './credit.ts';
import { StrayMessage } from './stray-message.ts';

export interface InboundOwner {
  readonly round: number;
  readonly root: number;
  progress: number;
  /** A frame has come from that rank. */
  wake(from: number): void;
}

/** The messages of one operator from one rank, which a call reads at its own pace, and pays for with credit. */
export class Inbound {
  owner: InboundOwner | undefined = undefined;
  /** Of all the messages that have been opened. */
  bytes = 0;
  /** The last attempt to read found nothing. */
  awaited = false;
  /** Known from the first frame that has come through a ring. */
  source: FrameSource | undefined = undefined;
  /** Of the open message. `offset` is how much of it has been read. */
  tag = 0;
  total = 0;
  whole = 0;
  offset = 0;
  isOpen = false;
  /** Frames that came by a socket, or were in the way of another stream's. */
  private readonly held = new Fifo<Frame>();
  /** How much of the next frame has been read. */
  private frameOffset = 0;
  private closed = false;
  private firstDropped: FrameHead | undefined = undefined;

  constructor(
    private readonly epoch: number,
    private readonly operator: number,
    private readonly window: CreditWindow,
  ) {}

  /** The first frame that has come and that no call has taken, even if it was dropped. */
  get firstUnread(): FrameHead | undefined {
    return this.held.first ?? this.firstDropped;
  }

  /** A frame that its call does not read at once is copied, unless it is `stable`. */
  push(frame: Frame, stable: boolean, source: FrameSource | undefined): void {
    if (this.closed) {
      this.firstDropped ??= Frame.of(frame, NO_BYTES);
      return;
    }
    this.source = source;
    const own = Frame.of(frame, frame.bytes);
    this.held.push(own);
    if (this.awaited) this.owner?.wake(frame.from);
    if (stable || this.held.length === 0 || own.length === 0) return;
    own.pointAt(COPY(own.bytes));
  }

  /** Opens the next message, unless one is open. Returns false if its head has not come. */
  open(): boolean {
    if (this.isOpen) return true;
    const frame = this.peek();
    if (!frame) return false;
    const { total } = frame;
    const owner = this.owner as InboundOwner;
    if (frame.kind !== OPEN) throw new ShoalError('BAD_FRAME', 'a segment is out of place');
    if (!this.isForOwner(frame)) throw new StrayMessage(frame, owner);
    this.isOpen = true;
    this.tag = frame.tag;
    this.total = total;
    this.whole = frame.whole;
    this.offset = 0;
    owner.progress++;
    if (frame.length === 0) this.release();
    this.accept(total);
    return true;
  }

  isForOwner(frame: Frame): boolean {
    const owner = this.owner as InboundOwner;
    return frame.round === (owner.round & ROUND_MASK) && frame.root === owner.root;
  }

  /** The next frame, if it has come. */
  peek(): Frame | undefined {
    const { held, source } = this;
    const frame = held.length > 0 ? held.first : source?.nextFor(this.epoch, this.operator);
    this.awaited = frame === undefined;
    return frame;
  }

  /** Ends a message that was all in the frame that `peek` gave, and was read from there. */
  takeWhole({ total }: Frame): void {
    if (this.held.length > 0) this.release();
    else (this.source as FrameSource).release();
    this.accept(total);
  }

  /** How many bytes of the open message can be read in one piece now. */
  available(): number {
    const frame = this.peek();
    return frame ? frame.length - this.frameOffset : 0;
  }

  /** Takes `length` available bytes, to the byte offset `at` in `target`. */
  read(target: NumericArray, at: number, length: number): void {
    const frame = this.peek() as Frame;
    copyInto(target, arrayTypeOf(target) as number, at, frame.buffer, frame.start + this.frameOffset, length);
    this.skip(frame, length);
  }

  /** Passes `use` the available bytes, which last only for the call. */
  lend(length: number, use: (bytes: Uint8Array) => void): void {
    const frame = this.peek() as Frame;
    use(new Uint8Array(frame.buffer, frame.start + this.frameOffset, length));
    this.skip(frame, length);
  }

  /** Reads as much of the open message as has come. Once that is all, ends it and returns true. */
  fill(target: NumericArray): boolean {
    while (this.offset < this.total) {
      const frame = this.peek();
      if (!frame) return false;
      this.read(target, this.offset, frame.length - this.frameOffset);
    }
    this.isOpen = false;
    return true;
  }

  /** The open message has been read. */
  end(): void {
    this.isOpen = false;
  }

  close(): void {
    this.closed = true;
    this.window.close();
    this.awaited = false;
    this.source = undefined;
    const [first] = this.held.take();
    this.firstDropped ??= first && Frame.of(first, NO_BYTES);
  }

  private accept(total: number): void {
    this.bytes += total;
    this.window.charge(total);
  }

  private skip(frame: Frame, length: number): void {
    this.offset += length;
    if (this.offset > this.total) throw new ShoalError('BAD_FRAME', 'a segment is out of place');
    (this.owner as InboundOwner).progress++;
    this.frameOffset += length;
    if (this.frameOffset === frame.length) this.release();
  }

  private release(): void {
    this.frameOffset = 0;
    const frame = this.held.length > 0 ? this.held.shift() : undefined;
    if (!frame) this.source?.release();
    else returnMemory(frame.bytes);
  }
}
