import { messageOf, ShoalError } from '@shoal/base';
import type { Link } from '@shoal/wire';
import { bytesOf } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { COPY } from '../values/payload.ts';
import { returnMemory } from '../values/spare-memory.ts';
import { CREDIT, Frame, FrameHead, type FrameSink, NO_BYTES } from './frame.ts';
import { FrameBatch } from './frame-batch.ts';
import { badFrame, FOLLOWS, HEAD_BYTES, INLINE, readHead } from './frame-format.ts';
import { Pipe } from './pipe.ts';

/** The pipe's own frames. An ACKNOWLEDGE counts the data frames that its sender has taken. */
const ACKNOWLEDGE = CREDIT + 1;
const ASK_ACKNOWLEDGE = CREDIT + 2;

/** From this size a segment is worth a WebSocket message of its own. */
const LARGE_BYTES = 16 * 1024;
const MAX_BACKLOG_BYTES = 256 * 1024;
/** A frame after a pause is acknowledged at once, since its receiver may compute for a long time next. */
const PAUSE_MS = 2;

export interface SocketPipeOptions {
  readonly sink: FrameSink;
  readonly segmentBytes: number;
  readonly roundTripMs?: number;
  readonly onLost: (reason: ShoalError) => void;
}

/** Frames over one WebSocket link. */
export class SocketPipe extends Pipe {
  readonly segmentBytes: number;
  private readonly batch: FrameBatch;
  private readonly control = new FrameHead();
  private closed = false;
  private borrowing = false;

  private readonly frame = new Frame();
  private bytesFollow = false;
  private framesRead = 0;
  private framesAcknowledged = 0;
  private lastReadAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly link: Link,
    private readonly options: SocketPipeOptions,
  ) {
    super();
    this.segmentBytes = options.segmentBytes;
    this.roundTripMs = options.roundTripMs ?? 0;
    this.batch = new FrameBatch(link, () => {
      this.borrowing &&= this.batch.writing;
      this.resumeWriters();
    });
  }

  listen(): void {
    this.link.receive({ message: (bytes) => this.arrived(bytes), close: (reason) => this.lose(reason) });
  }

  accepts(): boolean {
    return !this.closed && !this.borrowing && !(this.batch.writing && this.link.backlog >= MAX_BACKLOG_BYTES);
  }

  write(head: FrameHead, segment: NumericArray, borrowed: boolean): void {
    if (this.closed) return;
    if (head.kind !== CREDIT) this.framesSent++;
    const bytes = bytesOf(segment);
    const isLarge = bytes.length >= LARGE_BYTES;
    this.batch.add(head, isLarge ? FOLLOWS : INLINE, bytes);
    if (!isLarge) return;
    this.borrowing = borrowed;
    if (borrowed) {
      this.batch.flush(bytes);
      return;
    }
    const copy = COPY(bytes);
    this.batch.flush(copy, () => returnMemory(copy));
  }

  /** Makes the peer send something, unless it is computing. */
  ping(): void {
    this.askForAcknowledgement();
    this.batch.flush();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.batch.flush();
    this.link.end();
  }

  lose(reason: ShoalError): void {
    if (this.closed) return;
    this.close();
    this.options.onLost(reason);
  }

  protected override askForAcknowledgement(): void {
    this.sendControl(ASK_ACKNOWLEDGE, 0);
  }

  private sendControl(kind: number, total: number): void {
    this.control.kind = kind;
    this.control.total = total;
    if (!this.closed) this.batch.add(this.control, INLINE, NO_BYTES);
  }

  private arrived(message: Uint8Array): void {
    if (this.closed) return;
    try {
      if (!this.bytesFollow) this.readFrames(message);
      else if (message.length !== this.frame.length) throw badFrame('its segment has the wrong length');
      else this.deliver(this.frame.pointAt(message));
    } catch (cause) {
      this.lose(new ShoalError('BAD_FRAME', messageOf(cause), { cause }));
      return;
    }
    if (this.framesRead === this.framesAcknowledged) return;
    const now = performance.now();
    if (now - this.lastReadAt > PAUSE_MS) this.acknowledge();
    this.lastReadAt = now;
  }

  private readFrames({ buffer, byteOffset, length }: Uint8Array): void {
    const { frame } = this;
    const view = new DataView(buffer, byteOffset, length);
    for (let at = 0; at < length && !this.closed; ) {
      if (this.bytesFollow) throw badFrame('it stands between a head and its segment');
      this.bytesFollow = readHead(view, at, frame) === FOLLOWS;
      at += HEAD_BYTES;
      if (this.bytesFollow) continue;
      frame.buffer = buffer;
      frame.start = byteOffset + at;
      at += frame.length;
      this.deliver(frame);
    }
  }

  private deliver(frame: Frame): void {
    const { kind } = frame;
    this.bytesFollow = false;
    if (kind < CREDIT) this.framesRead++;
    if (kind <= CREDIT) this.options.sink.frame(frame, false);
    else if (kind === ASK_ACKNOWLEDGE) this.acknowledge();
    else if (kind === ACKNOWLEDGE) this.acknowledged(frame.total);
    else throw badFrame(`its kind is ${kind}`);
  }

  private acknowledge(): void {
    this.framesAcknowledged = this.framesRead;
    this.sendControl(ACKNOWLEDGE, this.framesRead);
  }
}
