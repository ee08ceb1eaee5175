import { messageOf, ShoalError } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import type { Link } from '@shoal/wire';
import { FrameBatch } from './frame-batch.ts';
import { type Body, badFrame, FOLLOWS, HEAD_BYTES, INLINE, readHead, STAGED } from './frame-format.ts';
import { CREDIT, type DeferredBytes, FrameHead, type FrameSink, NO_BYTES, Pipe } from './pipe.ts';
import type { FileOffer } from './shared-file.ts';
import { SLOT_COUNT, StagingReader, StagingWriter } from './staging.ts';

/** The pipe's own frames. An ACKNOWLEDGE counts the data frames that its sender has taken. */
const ACKNOWLEDGE = CREDIT + 1;
const ASK_ACKNOWLEDGE = CREDIT + 2;
const OFFER_STAGING = CREDIT + 3;
const ACCEPT_STAGING = CREDIT + 4;

/** From this size a segment is worth staging, or a WebSocket message of its own. */
const LARGE_BYTES = 16 * 1024;
const MAX_BACKLOG_BYTES = 256 * 1024;
/** A frame after a pause is acknowledged at once, since its receiver may compute for a long time next. */
const PAUSE_MS = 2;

export interface SocketPipeOptions {
  readonly sink: FrameSink;
  readonly segmentBytes: number;
  /** Where to stage large segments, for a peer on the same host. */
  readonly stagingDirectory: string | undefined;
  readonly onLost: (reason: ShoalError) => void;
}

/** Frames over one WebSocket link. */
export class SocketPipe extends Pipe {
  readonly segmentBytes: number;
  private link: Link | undefined;
  private batch: FrameBatch | undefined;
  private closed = false;
  private borrowing = false;
  /** Credits granted while the link was still being dialled. */
  private readonly early: FrameHead[] = [];
  private readonly control = new FrameHead();
  private mayOfferStaging: boolean;
  private offered: StagingWriter | undefined;
  private staging: StagingWriter | undefined;

  private readonly head = new FrameHead();
  private readonly body: Body = { carrier: INLINE, length: 0 };
  private bytesFollow = false;
  private peerStaging: StagingReader | undefined;
  private framesRead = 0;
  private framesAcknowledged = 0;
  private slotsRead = 0;
  private lastReadAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly options: SocketPipeOptions) {
    super();
    this.segmentBytes = options.segmentBytes;
    this.mayOfferStaging = options.stagingDirectory !== undefined;
  }

  attach(link: Link): void {
    if (this.closed) {
      link.destroy();
      return;
    }
    this.link = link;
    this.batch = new FrameBatch(link, () => {
      this.borrowing &&= (this.batch as FrameBatch).writing;
      this.resumeWriters();
    });
    for (const head of this.early.splice(0)) this.batch.add(head, INLINE, NO_BYTES);
    link.receive({ message: (bytes) => this.arrived(bytes), close: (reason) => this.lose(reason) });
    this.resumeWriters();
  }

  accepts(length: number): boolean {
    const { batch, link } = this;
    if (!batch || !link || this.closed || this.borrowing) return false;
    if (batch.writing && link.backlog >= MAX_BACKLOG_BYTES) return false;
    return length < LARGE_BYTES || !this.staging?.full;
  }

  write(head: FrameHead, bytes: Uint8Array, borrowed: boolean): void {
    const { batch } = this;
    if (this.closed) return;
    if (!batch) {
      this.early.push(Object.assign(new FrameHead(), head));
      return;
    }
    if (head.kind !== CREDIT) this.framesSent++;
    if (bytes.length < LARGE_BYTES) {
      batch.add(head, INLINE, bytes);
      return;
    }
    if (this.mayOfferStaging) this.offerStaging();
    const slot = this.staging?.put(bytes, this.framesSent);
    const follows = slot === undefined && borrowed;
    batch.add(head, slot === undefined ? (follows ? FOLLOWS : INLINE) : STAGED + slot, bytes);
    this.borrowing = follows;
    batch.flush(follows ? bytes : undefined);
  }

  /** Makes the peer send something, unless it is computing. */
  ping(): void {
    this.sendControl(ASK_ACKNOWLEDGE);
    this.batch?.flush();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.batch?.flush();
    this.link?.end();
    this.offered?.close();
    this.peerStaging?.close();
  }

  lose(reason: ShoalError): void {
    if (this.closed) return;
    this.close();
    this.options.onLost(reason);
  }

  protected override askForAcknowledgement(): void {
    if (!this.closed) this.sendControl(ASK_ACKNOWLEDGE);
  }

  private offerStaging(): void {
    this.mayOfferStaging = false;
    this.offered = StagingWriter.open(this.options.stagingDirectory as string);
    if (this.offered) this.sendControl(OFFER_STAGING, 0, encode(this.offered.offer));
  }

  private sendControl(kind: number, total = 0, bytes: Uint8Array = NO_BYTES): void {
    this.control.kind = kind;
    this.control.total = total;
    this.batch?.add(this.control, INLINE, bytes);
  }

  private arrived(message: Uint8Array): void {
    if (this.closed) return;
    try {
      if (!this.bytesFollow) this.readFrames(message);
      else if (message.length !== this.body.length) throw badFrame('its segment has the wrong length');
      else this.deliver(message, true);
    } catch (cause) {
      this.lose(new ShoalError('BAD_FRAME', messageOf(cause), { cause }));
      return;
    }
    if (this.framesRead === this.framesAcknowledged) return;
    const now = performance.now();
    if (this.slotsRead >= SLOT_COUNT / 4 || now - this.lastReadAt > PAUSE_MS) this.acknowledge();
    this.lastReadAt = now;
  }

  private readFrames(message: Uint8Array): void {
    const { head, body } = this;
    const view = new DataView(message.buffer, message.byteOffset, message.length);
    for (let at = 0; at < message.length && !this.closed; ) {
      if (this.bytesFollow) throw badFrame('it stands between a head and its segment');
      readHead(view, at, head, body);
      at += HEAD_BYTES;
      if (body.carrier === FOLLOWS) {
        this.bytesFollow = true;
      } else if (body.carrier === INLINE) {
        const bytes = body.length === 0 ? NO_BYTES : message.subarray(at, at + body.length);
        at += body.length;
        // Holding a small frame where it is would pin the whole chunk that it was read in.
        this.deliver(bytes, body.length >= LARGE_BYTES);
      } else {
        if (!this.peerStaging) throw badFrame('it is staged, but no staging was agreed');
        this.slotsRead++;
        this.deliver(this.peerStaging.select(body.carrier - STAGED, body.length), false);
      }
    }
  }

  private deliver(bytes: Uint8Array | DeferredBytes, stable: boolean): void {
    const { head } = this;
    this.bytesFollow = false;
    if (head.kind > CREDIT) {
      this.obey(head, bytes);
      return;
    }
    if (head.kind !== CREDIT) this.framesRead++;
    this.options.sink.frame(head, bytes, stable);
  }

  private obey({ kind, total }: FrameHead, bytes: Uint8Array | DeferredBytes): void {
    if (kind === ASK_ACKNOWLEDGE) {
      this.acknowledge();
    } else if (kind === ACKNOWLEDGE) {
      this.acknowledged(total);
      this.staging?.release(total);
      this.resumeWriters();
    } else if (kind === OFFER_STAGING && !this.peerStaging) {
      this.peerStaging = StagingReader.open(decode(bytes as Uint8Array) as FileOffer);
      if (this.peerStaging) this.sendControl(ACCEPT_STAGING);
    } else if (kind === ACCEPT_STAGING) {
      this.staging = this.offered;
    } else {
      throw badFrame(`its kind is ${kind}`);
    }
  }

  private acknowledge(): void {
    this.slotsRead = 0;
    this.framesAcknowledged = this.framesRead;
    this.sendControl(ACKNOWLEDGE, this.framesRead);
  }
}
