import { Frame, type FrameSink, type FrameSource } from '../transport/frame.ts';
import { COPY } from '../values/payload.ts';

/** Hands each frame to its epoch. Frames can outrun the driver's word that an epoch has begun, and outlast its end. */
export class Router implements FrameSink {
  private readonly live = new Map<number, FrameSink>();
  private readonly early = new Map<number, { frame: Frame; source: FrameSource | undefined }[]>();
  /** The driver announces epochs in order, so one at or below this that is not live is over. */
  private announced = 0;

  frame(frame: Frame, stable: boolean, source?: FrameSource): void {
    const sink = this.live.get(frame.epoch);
    if (sink) {
      sink.frame(frame, stable, source);
      return;
    }
    if (frame.epoch <= this.announced) return;
    const held = this.early.get(frame.epoch) ?? [];
    held.push({ frame: Frame.of(frame, stable ? frame.bytes : COPY(frame.bytes)), source });
    this.early.set(frame.epoch, held);
  }

  /** Without a sink, the epoch is over for this evaluator before it began. */
  open(epoch: number, sink?: FrameSink): void {
    this.announced = Math.max(this.announced, epoch);
    if (sink) this.live.set(epoch, sink);
    for (const { frame, source } of this.early.get(epoch) ?? []) sink?.frame(frame, true, source);
    for (const held of this.early.keys()) if (held <= epoch) this.early.delete(held);
  }

  close(epoch: number): void {
    this.live.delete(epoch);
  }
}
