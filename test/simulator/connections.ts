/** The data links of one evaluator, and the ways in which they fail. */

import { CREDIT, type FrameHead, type FrameSink } from '../../packages/task/src/transport/frame.ts';
import { MemoryPipe } from '../../packages/task/src/transport/memory-pipe.ts';
import type { Link } from './timeline.ts';

/** The most ticks that each end takes to notice. A silent link is found only by probing. */
export const LINK_FAULTS = { cut: [30, 30], reset: [1, 40], silence: [300, 300] } as const;
export type LinkFault = keyof typeof LINK_FAULTS;

export interface Connection {
  /** It carries nothing more, which its ends may not know yet. */
  isDown: boolean;
  readonly forward: Link;
  /** Without it, frames are acknowledged as they arrive. */
  readonly backward: Link | undefined;
  /** It reads a borrowed segment as late as a socket may: just before that arrives. */
  readonly readsLate: boolean;
  onFrame(bytes: number): void;
}

export class SimulatedPipe extends MemoryPipe {
  /** The epochs of the data frames that have not arrived. */
  readonly inFlight: number[];
  /** A borrowed segment that has not been read. Its frame is the last data frame in flight. */
  private readonly borrowed: Uint8Array[];

  constructor(
    sink: FrameSink,
    segmentBytes: number,
    capacity: number,
    readonly connection: Connection,
  ) {
    const inFlight: number[] = [];
    const borrowed: Uint8Array[] = [];
    const counting: FrameSink = {
      frame(frame, stable) {
        if (frame.kind !== CREDIT) inFlight.shift();
        const segment = inFlight.length === 0 && borrowed.pop();
        if (segment) new Uint8Array(frame.buffer, frame.start, frame.length).set(segment);
        sink.frame(frame, stable);
      },
    };
    const schedule = (deliver: () => void, bytes: number): void => {
      connection.onFrame(bytes);
      connection.forward(() => connection.isDown || deliver(), bytes);
    };
    super(counting, segmentBytes, schedule, capacity);
    this.inFlight = inFlight;
    this.borrowed = borrowed;
  }

  override accepts(): boolean {
    return this.borrowed.length === 0 && super.accepts();
  }

  override write(head: FrameHead, bytes: Uint8Array, isBorrowed = false): void {
    if (isBorrowed && this.connection.readsLate) this.borrowed.push(bytes);
    if (head.kind !== CREDIT) this.inFlight.push(head.epoch);
    super.write(head, bytes);
  }

  protected override acknowledged(frames: number): void {
    const { connection } = this;
    if (connection.backward) connection.backward(() => connection.isDown || super.acknowledged(frames));
    else super.acknowledged(frames);
  }
}
