import { Fifo } from '@shoal/base';
import { FrameHead, type FrameSink, Pipe } from './pipe.ts';

/** Frames within one thread. Whoever makes it decides when each frame arrives, so a simulator can delay them. */
export class MemoryPipe extends Pipe {
  private readonly frames = new Fifo<[FrameHead, Uint8Array]>();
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

  write(head: FrameHead, bytes: Uint8Array): void {
    if (this.closed) return;
    this.frames.push([Object.assign(new FrameHead(), head), new Uint8Array(bytes)]);
    this.framesSent++;
    this.schedule(this.deliverNext, bytes.length);
  }

  close(): void {
    this.closed = true;
    this.frames.take();
  }

  private readonly deliverNext = (): void => {
    if (this.closed) return;
    const [head, bytes] = this.frames.shift() as [FrameHead, Uint8Array];
    this.acknowledged(this.framesSent - this.frames.length);
    this.sink.frame(head, bytes, true);
    this.resumeWriters();
  };
}
