import { type Deferred, deferred } from '@shoal/base';

export const OPEN = 0;
export const MORE = 1;
export const CREDIT = 2;

/** What every frame says about itself. Pipes and streams reuse these objects, so copy what must be kept. */
export class FrameHead {
  /** OPEN starts a message, MORE continues it, and CREDIT travels the other way. */
  kind = OPEN;
  /** Names one membership of one group: the driver never uses a number twice. */
  epoch = 0;
  operator = 0;
  /** The sender's rank. */
  from = 0;
  round = 0;
  /** What the message holds, as its algorithm defines it. */
  tag = 0;
  /** The bytes in the whole message or, in a CREDIT, the new limit. */
  total = 0;
}

/** Fills `target` with a frame's bytes, which saves a copy when they are not in memory yet. */
export interface DeferredBytes {
  readonly length: number;
  readInto(target: Uint8Array): void;
}

/** Takes the frames that arrive on all of an evaluator's pipes. */
export interface FrameSink {
  /** `bytes` are valid only during the call, unless `stable`. */
  frame(head: FrameHead, bytes: Uint8Array | DeferredBytes, stable: boolean): void;
}

export interface PipeWriter {
  resume(): void;
}

export const NO_BYTES = new Uint8Array(0);

/** Carries frames in order to one other evaluator, for all groups. It never drops one, short of failing for good. */
export abstract class Pipe {
  /** The frames written that the peer is to acknowledge. A pipe that cannot lose any counts none. */
  protected framesSent = 0;
  private framesDelivered = 0;
  private readonly deliveries: { frames: number; done: Deferred<undefined> }[] = [];
  private waiting: PipeWriter[] = [];

  /** The most that one frame carries. A multiple of 8, so that no element is split. */
  abstract readonly segmentBytes: number;

  /** Whether a frame of `length` bytes can go now. Frames without bytes may be written regardless. */
  abstract accepts(length: number): boolean;

  /**
   * The pipe may keep reading `bytes` after the call only if `borrowed`, and then accepts nothing more until it has
   * finished. The last frame of a message is never borrowed, so a message that arrives whole was read in time.
   */
  abstract write(head: FrameHead, bytes: Uint8Array, borrowed: boolean): void;

  abstract close(): void;

  /** Resolves once the peer has acknowledged everything written so far. If the pipe closes first, it never does. */
  delivered(): Promise<undefined> {
    if (this.framesDelivered === this.framesSent) return Promise.resolve(undefined);
    const done = deferred<undefined>();
    this.deliveries.push({ frames: this.framesSent, done });
    this.askForAcknowledgement();
    return done.promise;
  }

  /** Resumes `writer` once, when there may be room again. */
  wait(writer: PipeWriter): void {
    this.waiting.push(writer);
  }

  protected askForAcknowledgement(): void {}

  /** The peer holds the first `frames` frames. */
  protected acknowledged(frames: number): void {
    const { deliveries } = this;
    this.framesDelivered = frames;
    while (deliveries.length > 0 && deliveries[0].frames <= frames) deliveries.shift()?.done.resolve(undefined);
  }

  /** The writer that went first goes last next time, so that a large value cannot starve other operators. */
  protected resumeWriters(): void {
    const { waiting } = this;
    if (waiting.length === 0) return;
    this.waiting = [];
    for (const writer of waiting) writer.resume();
    if (this.waiting.length > 1 && this.waiting[0] === waiting[0])
      this.waiting.push(this.waiting.shift() as PipeWriter);
  }
}
