import { Fifo } from '@shoal/base';
import { type FrameHead, MORE, NO_BYTES, OPEN, type Pipe, type PipeWriter } from '../transport/pipe.ts';
import { MESSAGE_COST } from './credit.ts';

interface MessageStart {
  readonly round: number;
  readonly tag: number;
  readonly total: number;
}

export interface OutboundOwner {
  /** A stream that held bytes back has sent them all. */
  drained(): void;
  progressed(): void;
}

/** The messages of one operator to one rank: cut into segments, and held back while credit or the pipe is short. */
export class Outbound implements PipeWriter {
  owner: OutboundOwner | undefined;
  /** Of all the messages that have started. */
  bytes = 0;
  private readonly queue = new Fifo<MessageStart | Uint8Array>();
  /** How much of the queue's first chunk has gone. */
  private chunkOffset = 0;
  /** Bytes of the current message that have not gone. */
  private remaining = 0;
  private spent = 0;
  private waitingForPipe = false;
  private closed = false;

  constructor(
    private readonly pipe: Pipe,
    private readonly head: FrameHead,
    private limit: number,
  ) {}

  get idle(): boolean {
    return this.queue.length === 0;
  }

  /** Sends a whole message as one frame, if nothing stands in its way. */
  trySend(round: number, tag: number, bytes: Uint8Array): boolean {
    const { length } = bytes;
    const spent = this.spent + MESSAGE_COST + length;
    if (!this.idle || spent > this.limit || length > this.pipe.segmentBytes || !this.pipe.accepts(length)) return false;
    this.spent = spent;
    this.start(round, tag, length);
    this.pipe.write(this.head, bytes, false);
    return true;
  }

  push(item: MessageStart | Uint8Array): void {
    if (!this.closed) this.queue.push(item);
  }

  grant(limit: number): void {
    this.limit = limit;
    this.continue();
  }

  resume(): void {
    this.waitingForPipe = false;
    this.continue();
  }

  close(): void {
    this.closed = true;
    this.limit = -1;
    this.queue.take();
  }

  pump(): void {
    const { queue, pipe, head } = this;
    while (!this.waitingForPipe && queue.length > 0) {
      const chunk = queue.first as MessageStart | Uint8Array;
      if (chunk instanceof Uint8Array) {
        if (!this.pumpChunk(chunk)) return;
        continue;
      }
      if (this.spent > this.limit || !this.hasRoom(0)) return;
      queue.shift();
      this.spent += MESSAGE_COST;
      this.remaining = chunk.total;
      this.start(chunk.round, chunk.tag, chunk.total);
      // With credit in hand the head rides on the first segment. Without, it goes alone and asks for some.
      if (this.remaining === 0 || this.allowance() === 0) {
        pipe.write(head, NO_BYTES, false);
        head.kind = MORE;
      }
    }
  }

  private pumpChunk(chunk: Uint8Array): boolean {
    const length = Math.min(chunk.length - this.chunkOffset, this.allowance(), this.pipe.segmentBytes);
    if (length === 0 || !this.hasRoom(length)) return false;
    const end = this.chunkOffset + length;
    const segment = length === chunk.length ? chunk : chunk.subarray(this.chunkOffset, end);
    this.chunkOffset = end === chunk.length ? 0 : end;
    if (end === chunk.length) this.queue.shift();
    this.spent += length;
    this.remaining -= length;
    this.pipe.write(this.head, segment, this.remaining > 0);
    this.head.kind = MORE;
    this.owner?.progressed();
    return true;
  }

  private allowance(): number {
    const credit = this.limit - this.spent;
    return credit >= this.remaining ? this.remaining : Math.max(0, credit - (credit % 8));
  }

  private hasRoom(length: number): boolean {
    if (this.pipe.accepts(length)) return true;
    this.waitingForPipe = true;
    this.pipe.wait(this);
    return false;
  }

  private start(round: number, tag: number, total: number): void {
    const { head } = this;
    head.kind = OPEN;
    head.round = round;
    head.tag = tag;
    head.total = total;
    this.bytes += total;
  }

  private continue(): void {
    if (this.idle) return;
    this.pump();
    if (this.idle) this.owner?.drained();
  }
}
