import { Fifo } from '@shoal/base';
import { allocate, copyOf } from '../values/allocate.ts';
import { bytesOf } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { Frame, type FrameHead, type FrameSink } from './frame.ts';
import { Pipe } from './pipe.ts';

/** Frames within one thread. Whoever makes it decides when each frame arrives, so a simulator can delay them. */
export class MemoryPipe extends Pipe {
  private readonly frames = new Fifo<Frame>();
  private closed = false;

  /** `schedule` is called once per frame, and must run the functions that it gets in order. */
  constructor(
    private readonly sink: FrameSink,
    readonly segmentBytes: number,
    private readonly schedule: (deliver: () => void, bytes: number) => void,
    private readonly capacity = 16,
  ) {
    super();
  }

  accepts(): boolean {
    return !this.closed && this.frames.length < this.capacity;
  }

  write(head: FrameHead, segment: NumericArray): void {
    if (this.closed) return;
    this.frames.push(Frame.of(head, copyOf(bytesOf(segment), allocate)));
    this.framesSent++;
    this.schedule(this.deliverNext, segment.byteLength);
  }

  close(): void {
    this.closed = true;
    this.frames.take();
  }

  private readonly deliverNext = (): void => {
    if (this.closed) return;
    const frame = this.frames.shift() as Frame;
    this.acknowledged(this.framesSent - this.frames.length);
    this.sink.frame(frame, true);
    this.resumeWriters();
  };
}
