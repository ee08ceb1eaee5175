import { Fifo } from '@shoal/base';
import type { NumericArray } from '../values/element-types.ts';
import { FrameHead, NO_BYTES } from './frame.ts';
import { Pipe, type PipeWriter } from './pipe.ts';
import type { BlockedPipe, Poller } from './poller.ts';
import { ASLEEP, FULL, type Ring } from './ring.ts';

/** Frames to a thread or a process of this host, through shared memory. */
export class RingPipe extends Pipe implements BlockedPipe {
  override readonly isPolled = true;
  readonly segmentBytes: number;
  /** Credits for which the ring had no room. */
  private readonly overflow = new Fifo<FrameHead>();
  /** The length of the last frame that did not fit. */
  private wanted = 0;
  private closed = false;
  private stranded = false;

  constructor(
    private readonly ring: Ring,
    segmentBytes: number,
    private readonly poller: Poller,
    private readonly wakeReader: () => void,
  ) {
    super();
    this.segmentBytes = Math.min(segmentBytes, ring.segmentBytes);
  }

  accepts(length: number): boolean {
    this.wanted = length;
    return !this.closed && this.overflow.length === 0 && this.ring.hasRoom(length);
  }

  override tryWrite(head: FrameHead, segment: NumericArray): boolean {
    const length = segment.byteLength;
    this.wanted = length;
    return length <= this.segmentBytes && !this.closed && this.overflow.length === 0 && this.publish(head, segment);
  }

  write(head: FrameHead, segment: NumericArray): void {
    if (segment.length > 0 || this.accepts(0)) {
      this.publish(head, segment);
    } else if (!this.closed) {
      this.overflow.push(Object.assign(new FrameHead(), head));
      this.poller.block(this);
    }
  }

  override wait(writer: PipeWriter): void {
    super.wait(writer);
    if (!this.closed) this.poller.block(this);
  }

  override get hasRoom(): boolean {
    return !this.closed && this.ring.hasRoom(this.overflow.length > 0 ? 0 : this.wanted);
  }

  retry(): boolean {
    const { overflow } = this;
    if (!this.hasRoom) return false;
    this.poller.unblock(this);
    while (overflow.first && this.publish(overflow.first, NO_BYTES)) overflow.shift();
    if (overflow.length > 0) this.poller.block(this);
    this.resumeWriters();
    return true;
  }

  /** A reader that makes no calls leaves frames in the ring, so it is woken to take them out. */
  askForRoom(): void {
    if (this.ring.setWriterAsleep()) this.wakeReader();
  }

  /** The ring outlives its writer, so what is in it is delivered, unless the reader had left. */
  override delivered(): Promise<undefined> {
    const isLost = this.closed ? this.stranded : this.ring.isStranded;
    return isLost ? new Promise(() => {}) : Promise.resolve(undefined);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.stranded = this.ring.isStranded;
    this.poller.unblock(this);
  }

  private publish(head: FrameHead, segment: NumericArray): boolean {
    const outcome = this.ring.write(head, segment);
    if (outcome === ASLEEP) this.wakeReader();
    return outcome !== FULL;
  }
}
