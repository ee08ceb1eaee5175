import { Fifo } from '@shoal/base';
import { FrameHead, NO_BYTES, Pipe } from './pipe.ts';
import type { Ring } from './ring.ts';
import type { Switchboard } from './switchboard.ts';

/** Frames to another thread of this process. The ring outlives its writer, so they need no acknowledgement. */
export class RingPipe extends Pipe {
  /** Credits for which the ring had no room. */
  private readonly overflow = new Fifo<FrameHead>();
  private closed = false;

  /** `blocked` holds the pipes that wait for room: their owner calls `retry` once `mayRetry`. */
  constructor(
    private readonly ring: Ring,
    readonly segmentBytes: number,
    readonly thread: number,
    private readonly switchboard: Switchboard,
    private readonly blocked: Set<RingPipe>,
  ) {
    super();
  }

  accepts(length: number): boolean {
    return !this.closed && this.overflow.length === 0 && this.hasRoom(length);
  }

  write(head: FrameHead, bytes: Uint8Array): void {
    if (bytes.length > 0 || this.accepts(0)) this.publish(head, bytes);
    else if (!this.closed) this.overflow.push(Object.assign(new FrameHead(), head));
  }

  get mayRetry(): boolean {
    return !this.ring.roomRequested;
  }

  retry(): void {
    this.blocked.delete(this);
    while (this.overflow.length > 0 && this.hasRoom(0)) this.publish(this.overflow.shift() as FrameHead, NO_BYTES);
    this.resumeWriters();
  }

  close(): void {
    this.closed = true;
    this.blocked.delete(this);
  }

  private hasRoom(length: number): boolean {
    if (this.ring.hasRoom(length)) return true;
    this.ring.requestRoom();
    if (this.ring.hasRoom(length)) return true;
    this.blocked.add(this);
    return false;
  }

  private publish(head: FrameHead, bytes: Uint8Array): void {
    this.ring.write(head, bytes);
    this.switchboard.wake(this.thread);
  }
}
