import { CREDIT, type Frame, type FrameSink, type FrameSource } from './frame.ts';
import type { Ring } from './ring.ts';

/** The reading end of a ring. Frames stay in it until a call takes them, or until they are in the way. */
export class RingReader implements FrameSource {
  /** Set while the sink has a frame, which must not be taken twice, and for good once the ring is closed. */
  private busy = false;

  constructor(
    readonly ring: Ring,
    private readonly sink: FrameSink,
    private readonly wakeWriter: () => void,
  ) {}

  nextFor(epoch: number, operator: number): Frame | undefined {
    const { ring } = this;
    const { frame } = ring;
    while (!this.busy && ring.peek()) {
      if (frame.operator === operator && frame.epoch === epoch && frame.kind !== CREDIT) return frame;
      this.forward();
    }
    return undefined;
  }

  release(): void {
    if (this.ring.release()) this.wakeWriter();
  }

  /** Passes the next frame to the sink. Returns whether there was one. */
  forwardNext(): boolean {
    if (this.busy || !this.ring.peek()) return false;
    this.forward();
    return true;
  }

  forwardCredit(): boolean {
    return !this.busy && this.ring.peek() && this.ring.frame.kind === CREDIT && this.forwardNext();
  }

  /** The credit window bounds what a writer can add meanwhile. */
  drain(): void {
    while (this.forwardNext());
  }

  makeRoom(): void {
    if (!this.ring.takeRoomRequest()) return;
    this.drain();
    this.wakeWriter();
  }

  /** What the writer had published is still delivered. */
  close(): void {
    this.ring.leave();
    this.drain();
    this.busy = true;
  }

  private forward(): void {
    this.busy = true;
    this.sink.frame(this.ring.frame, false, this);
    this.busy = false;
    this.release();
  }
}
