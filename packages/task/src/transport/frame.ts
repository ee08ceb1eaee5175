export const OPEN = 0;
export const MORE = 1;
export const CREDIT = 2;

export const NO_BYTES = new Uint8Array(0);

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
  /** How many ranks after the operator's root comes the one that the sender's call named. */
  root = 0;
  /** What the message holds, as its algorithm defines it. */
  tag = 0;
  /** The bytes in the whole message or, in a CREDIT, how many more may be sent. */
  total = 0;
  /** The bytes in the array that the message is a share of. Members of a reduction must agree on it. */
  whole = 0;
}

/** A frame that has arrived, and where its bytes lie. It makes no view of them, which would cost more than a small copy. */
export class Frame extends FrameHead {
  buffer: ArrayBufferLike = NO_BYTES.buffer;
  start = 0;
  length = 0;

  get bytes(): Uint8Array {
    return new Uint8Array(this.buffer, this.start, this.length);
  }

  pointAt(bytes: Uint8Array): this {
    this.buffer = bytes.buffer;
    this.start = bytes.byteOffset;
    this.length = bytes.length;
    return this;
  }

  /** A frame with the same head, whose bytes are those given. */
  static of(head: FrameHead, bytes: Uint8Array): Frame {
    const frame = new Frame();
    frame.kind = head.kind;
    frame.epoch = head.epoch;
    frame.operator = head.operator;
    frame.from = head.from;
    frame.round = head.round;
    frame.root = head.root;
    frame.tag = head.tag;
    frame.total = head.total;
    frame.whole = head.whole;
    return frame.pointAt(bytes);
  }
}

/** A ring, from which a stream can take its next frame where it lies. */
export interface FrameSource {
  /** The next frame of that stream, if it has come. Frames ahead of it go to the sink. */
  nextFor(epoch: number, operator: number): Frame | undefined;
  /** Frees the frame that `nextFor` gave. */
  release(): void;
}

/** Takes the frames that arrive on all of an evaluator's pipes. */
export interface FrameSink {
  /** The frame is valid only during the call, and so are its bytes unless `stable`. */
  frame(frame: Frame, stable: boolean, source?: FrameSource): void;
}
