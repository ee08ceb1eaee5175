import { Fifo } from '@shoal/base';
import { type FrameHead, MORE, NO_BYTES, OPEN } from '../transport/frame.ts';
import { UNSHARED } from '../transport/outbox.ts';
import type { Pipe, PipeWriter } from '../transport/pipe.ts';
import type { PositionWatch } from '../transport/ring.ts';
import type { NumericArray } from '../values/element-types.ts';
import { MESSAGE_COST, ROUND_MASK } from './credit.ts';

interface MessageStart {
  readonly tag: number;
  readonly total: number;
  readonly whole: number;
  /** See `keyFor`. */
  readonly key: number;
}

export interface OutboundOwner {
  /** Of the call whose messages are queued. */
  readonly round: number;
  readonly root: number;
  progress: number;
  /** The caller or the result may overwrite what is queued, so no pipe may keep reading it. */
  readonly queuedMayChange: boolean;
  /** A stream that held bytes back has sent them all. */
  drained(outbound: Outbound): void;
  /** A queued chunk has lost its memory. */
  detached(): void;
}

/** The messages of one operator to one rank: cut into segments, and held back while credit or the pipe is short. */
export class Outbound implements PipeWriter {
  owner: OutboundOwner | undefined = undefined;
  /** Of all the messages that have started. */
  bytes = 0;
  private readonly queue = new Fifo<MessageStart | Uint8Array>();
  /** How much of the queue's first chunk has gone. */
  private chunkOffset = 0;
  /** Bytes of the current message that have not gone. */
  private remaining = 0;
  private key = UNSHARED;
  /** Negative while in debt. */
  private credit: number;
  private waitingForPipe = false;
  private closed = false;

  constructor(
    private pipe: Pipe,
    private readonly head: FrameHead,
    private readonly window: number,
  ) {
    this.credit = window;
    this.pipe = pipe.successor ?? pipe;
  }

  get idle(): boolean {
    return this.queue.length === 0;
  }

  get needsCredit(): boolean {
    return this.queue.length > 0 && !this.waitingForPipe;
  }

  get needsEvent(): boolean {
    return this.queue.length > 0 && this.pipe.room === undefined;
  }

  /** Sends a whole message as one frame, if nothing stands in its way. */
  trySend(tag: number, array: NumericArray, whole: number, key: number): boolean {
    const { head } = this;
    const length = array.byteLength;
    const credit = this.credit - MESSAGE_COST - length;
    if (credit < 0 || this.queue.length > 0) return false;
    const owner = this.owner as OutboundOwner;
    head.kind = OPEN;
    head.round = owner.round & ROUND_MASK;
    head.root = owner.root;
    head.tag = tag;
    head.total = length;
    head.whole = whole;
    if (!this.pipe.tryWrite(head, array, key)) return false;
    this.credit = credit;
    this.bytes += length;
    return true;
  }

  /** If `trySend` lacks only credit or room that a receiver in its calls is about to give: where the room would show. */
  roomFor(length: number): PositionWatch | undefined {
    const { pipe } = this;
    return length <= pipe.segmentBytes && 2 * (MESSAGE_COST + length) <= this.window ? pipe.room : undefined;
  }

  hasCreditFor(length: number): boolean {
    return this.credit >= MESSAGE_COST + length;
  }

  push(item: MessageStart | Uint8Array): void {
    if (!this.closed) this.queue.push(item);
  }

  /** Each queued chunk, and how much of it has gone. */
  unsent(): [chunk: Uint8Array, start: number][] {
    return [...this.queue].flatMap((item, index) =>
      item instanceof Uint8Array ? [[item, index === 0 ? this.chunkOffset : 0]] : [],
    );
  }

  replaceChunks(copies: ReadonlyMap<unknown, Uint8Array>): void {
    for (const item of this.queue.take()) this.queue.push(copies.get(item) ?? item);
  }

  grant(credit: number): void {
    if (this.closed) return;
    this.credit += credit;
    this.continue();
  }

  resume(): void {
    this.waitingForPipe = false;
    this.pipe = this.pipe.successor ?? this.pipe;
    this.continue();
  }

  close(): void {
    this.closed = true;
    this.credit = -1;
    this.queue.take();
  }

  pump(): void {
    const { queue, head } = this;
    this.pipe = this.pipe.successor ?? this.pipe;
    while (!this.waitingForPipe && queue.length > 0) {
      const chunk = queue.first as MessageStart | Uint8Array;
      if (chunk instanceof Uint8Array) {
        if (!this.pumpChunk(chunk)) return;
        continue;
      }
      if (this.credit < 0 || !this.hasRoom(0)) return;
      queue.shift();
      this.credit -= MESSAGE_COST;
      this.remaining = chunk.total;
      this.start(chunk);
      // With credit in hand the head rides on the first segment. Without, it goes alone and asks for some.
      if (this.remaining === 0 || this.allowance() === 0) {
        this.pipe.write(head, NO_BYTES, false);
        head.kind = MORE;
      }
    }
  }

  private pumpChunk(chunk: Uint8Array): boolean {
    const owner = this.owner as OutboundOwner;
    if (chunk.length === 0) {
      owner.detached();
      return false;
    }
    const { segmentBytes } = this.pipe;
    const offset = this.head.total - this.remaining;
    // The readers of a shared message need the same segments, also after one of them has run out of credit.
    const limit = segmentBytes - (this.key === UNSHARED ? 0 : offset % segmentBytes);
    const length = Math.min(chunk.length - this.chunkOffset, this.allowance(), limit);
    if (length === 0 || !this.hasRoom(length)) return false;
    const end = this.chunkOffset + length;
    const segment = new Uint8Array(chunk.buffer, chunk.byteOffset + this.chunkOffset, length);
    this.chunkOffset = end === chunk.length ? 0 : end;
    if (end === chunk.length) this.queue.shift();
    this.credit -= length;
    this.remaining -= length;
    this.pipe.write(this.head, segment, this.remaining > 0 && !owner.queuedMayChange, this.key, offset);
    this.head.kind = MORE;
    owner.progress++;
    return true;
  }

  private allowance(): number {
    const { credit } = this;
    return credit >= this.remaining ? this.remaining : Math.max(0, credit - (credit % 8));
  }

  private hasRoom(length: number): boolean {
    if (this.pipe.accepts(length)) return true;
    this.waitingForPipe = true;
    this.pipe.wait(this);
    return false;
  }

  private start({ tag, total, whole, key }: MessageStart): void {
    const { head } = this;
    const { round, root } = this.owner as OutboundOwner;
    head.kind = OPEN;
    head.round = round & ROUND_MASK;
    head.root = root;
    head.tag = tag;
    head.total = total;
    head.whole = whole;
    this.key = key;
    this.bytes += total;
  }

  private continue(): void {
    if (this.queue.length === 0) return;
    this.pump();
    if (this.queue.length === 0 && !this.closed) this.owner?.drained(this);
  }
}
