import { retain } from '../lanes/inbound.ts';
import { type DeferredBytes, FrameHead, type FrameSink } from '../transport/pipe.ts';

/** Hands each frame to its epoch. Frames can outrun the driver's word that an epoch has begun, and outlast its end. */
export class Router implements FrameSink {
  private readonly live = new Map<number, FrameSink>();
  private readonly early = new Map<number, [FrameHead, Uint8Array][]>();
  /** The driver announces epochs in order, so one at or below this that is not live is over. */
  private announced = 0;

  frame(head: FrameHead, bytes: Uint8Array | DeferredBytes, stable: boolean): void {
    const sink = this.live.get(head.epoch);
    if (sink) {
      sink.frame(head, bytes, stable);
      return;
    }
    if (head.epoch <= this.announced) return;
    const held = this.early.get(head.epoch) ?? [];
    held.push([Object.assign(new FrameHead(), head), retain(bytes, stable)]);
    this.early.set(head.epoch, held);
  }

  /** Without a sink, the epoch is over for this evaluator before it began. */
  open(epoch: number, sink?: FrameSink): void {
    this.announced = Math.max(this.announced, epoch);
    if (sink) this.live.set(epoch, sink);
    for (const [head, bytes] of this.early.get(epoch) ?? []) sink?.frame(head, bytes, true);
    for (const held of this.early.keys()) if (held <= epoch) this.early.delete(held);
  }

  close(epoch: number): void {
    this.live.delete(epoch);
  }
}
