import { type Deferred, deferred } from '@shoal/base';
import type { NumericArray } from '../values/element-types.ts';
import type { FrameHead } from './frame.ts';
import type { PositionWatch } from './ring.ts';

export interface PipeWriter {
  resume(): void;
}

/** Carries frames in order to one other evaluator, for all groups. It never drops one, short of failing for good. */
export abstract class Pipe {
  /** Set once another pipe has taken over from this one. */
  successor: Pipe | undefined = undefined;
  /** Set where room shows in shared memory, with no event. */
  readonly room: PositionWatch | undefined = undefined;
  /** 0 within a host. */
  roundTripMs = 0;
  /** The frames written that the peer is to acknowledge. */
  protected framesSent = 0;
  private framesDelivered = 0;
  private readonly deliveries: { frames: number; done: Deferred<undefined> }[] = [];
  private waiting: PipeWriter[] = [];

  /** The most that one frame carries. A multiple of 8, so that no element is split. */
  abstract readonly segmentBytes: number;

  /** Whether a frame of `length` bytes can go now. Frames without bytes may be written regardless. */
  abstract accepts(length: number): boolean;

  /**
   * The pipe may keep reading `segment` after the call only if `borrowed`, and then accepts nothing more until it has
   * finished. The last frame of a message is never borrowed, so a message that arrives whole was read in time.
   * A message that other pipes get too has a `key`, and `offset` is the segment's place in it.
   */
  abstract write(head: FrameHead, segment: NumericArray, borrowed: boolean, key?: number, offset?: number): void;

  abstract close(): void;

  /** Writes a frame if it fits and can go now. */
  tryWrite(head: FrameHead, segment: NumericArray, _key: number): boolean {
    if (segment.byteLength > this.segmentBytes || !this.accepts(segment.byteLength)) return false;
    this.write(head, segment, false);
    return true;
  }

  /** Resolves once the peer has everything written so far. If the pipe closes first, it never does. */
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
    for (let index = 0; index < waiting.length; index++) waiting[index].resume();
    if (this.waiting.length > 1 && this.waiting[0] === waiting[0])
      this.waiting.push(this.waiting.shift() as PipeWriter);
  }
}
