import { type Deferred, deferred } from '../deferred.ts';
import { Fifo } from '../lanes/fifo.ts';
import { FrameHead, type FrameSink, Pipe } from './pipe.ts';

/** Frames within one thread. Whoever makes it decides when each frame arrives, so a simulator can delay them. */
export class MemoryPipe extends Pipe {
  private readonly frames = new Fifo<[FrameHead, Uint8Array] | Deferred<void>>();
  private framesInFlight = 0;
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
    return !this.closed && this.framesInFlight < this.capacity;
  }

  write(head: FrameHead, bytes: Uint8Array): void {
    if (this.closed) return;
    this.frames.push([Object.assign(new FrameHead(), head), new Uint8Array(bytes)]);
    this.framesInFlight++;
    this.schedule(this.deliverNext, bytes.length);
  }

  delivered(): Promise<void> {
    if (this.framesInFlight === 0 || this.closed) return Promise.resolve();
    const marker = deferred();
    this.frames.push(marker);
    return marker.promise;
  }

  close(): void {
    this.closed = true;
    for (const frame of this.frames.take()) if (!Array.isArray(frame)) frame.resolve();
  }

  private readonly deliverNext = (): void => {
    if (this.closed) return;
    const [head, bytes] = this.frames.shift() as [FrameHead, Uint8Array];
    this.framesInFlight--;
    while (this.frames.length > 0 && !Array.isArray(this.frames.first))
      (this.frames.shift() as Deferred<void>).resolve();
    this.sink.frame(head, bytes, true);
    this.resumeWriters();
  };
}
