import type { ShoalError } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import { greet, type Link } from '@shoal/wire';
import type { FrameSink } from './frame.ts';
import { createMapping, type Mapping, type MemoryOffer, openMapping } from './mapped-memory.ts';
import { OpeningPipe } from './opening-pipe.ts';
import type { Outbox } from './outbox.ts';
import type { Pipe } from './pipe.ts';
import type { Poller } from './poller.ts';
import { ringAt } from './ring.ts';
import { RingPipe } from './ring-pipe.ts';
import { RingReader } from './ring-reader.ts';
import { SocketPipe } from './socket-pipe.ts';

/** The dialler's first message. */
export interface PeerGreeting {
  readonly id: string;
  /** Two rings, the dialler's first. It waits for the answer before it sends a frame. */
  readonly memory?: MemoryOffer;
  readonly roundTripMs?: number;
}

export interface PeerLinkOptions {
  readonly sink: FrameSink;
  readonly poller: Poller;
  readonly segmentBytes: number;
  /** This evaluator's, which is made when it is first asked for. */
  outbox(): { outbox: Outbox; offer: MemoryOffer } | undefined;
  /** The link carries the frames itself. */
  onSocket(pipe: SocketPipe, link: Link): void;
  onLost(reason: ShoalError): void;
}

const REFUSED = Uint8Array.of(0);
const MAPPED = Uint8Array.of(1);
const WAKE_UP = [MAPPED];

/**
 * One WebSocket to another evaluator. If both ends can map the dialler's memory, frames go through rings in it, and the
 * socket only wakes a sleeper, offers an outbox and shows that the peer lives. Otherwise it carries the frames.
 */
export class PeerLink {
  isShared = false;
  private readonly opening = new OpeningPipe();
  /** What `close` has to undo, last first. */
  private readonly cleanup: (() => void)[] = [];
  private closed = false;

  constructor(private readonly options: PeerLinkOptions) {}

  get pipe(): Pipe {
    return this.opening.successor ?? this.opening;
  }

  /** With `ringBytes`, offers the peer two rings of that size. */
  dialled(link: Link, id: string, ringBytes: number | undefined): void {
    if (this.closed) {
      link.destroy();
      return;
    }
    const created = ringBytes === undefined ? undefined : createMapping(2 * ringBytes);
    greet(link, { id, memory: created?.offer, roundTripMs: link.roundTripMs } satisfies PeerGreeting);
    if (!created) {
      this.useSocket(link);
      return;
    }
    this.isShared = true;
    this.cleanup.push(() => link.destroy(), created.mapping.release, created.withdraw);
    link.receive({
      message: ([answer]) => {
        this.cleanup.length = 0;
        created.withdraw();
        if (answer === MAPPED[0]) {
          this.useRings(link, created.mapping, 0);
        } else {
          created.mapping.release();
          this.useSocket(link);
        }
      },
      close: (reason) => this.lose(reason),
    });
  }

  accepted(link: Link, { memory, roundTripMs }: PeerGreeting): void {
    const mapping = memory && openMapping(memory);
    if (memory) link.send([mapping ? MAPPED : REFUSED]);
    if (mapping) this.useRings(link, mapping, 1);
    else this.useSocket(link, roundTripMs);
  }

  lose(reason: ShoalError): void {
    if (!this.closed) this.options.onLost(reason);
  }

  close(): void {
    this.closed = true;
    for (const step of this.cleanup.splice(0).reverse()) step();
  }

  private useSocket(link: Link, roundTripMs = link.roundTripMs): void {
    const { sink, segmentBytes, onSocket } = this.options;
    const pipe = new SocketPipe(link, { sink, segmentBytes, roundTripMs, onLost: (reason) => this.lose(reason) });
    this.isShared = false;
    this.cleanup.push(() => pipe.close());
    onSocket(pipe, link);
    this.opening.handOverTo(pipe);
    pipe.listen();
  }

  /** This end writes to the ring at `index`. */
  private useRings(link: Link, { buffer, release }: Mapping, index: 0 | 1): void {
    const { sink, segmentBytes, poller } = this.options;
    const bytes = buffer.byteLength / 2;
    const wakePeer = (): void => link.send(WAKE_UP);
    const pipe = new RingPipe(ringAt(buffer, index * bytes, bytes), segmentBytes, poller, wakePeer, () => {
      const own = this.options.outbox();
      if (own) link.send([encode(own.offer)]);
      return own?.outbox;
    });
    const reader = new RingReader(ringAt(buffer, (1 - index) * bytes, bytes), sink, wakePeer);
    this.isShared = true;
    this.cleanup.push(
      release,
      () => link.end(),
      () => poller.removeReader(reader),
      () => pipe.close(),
    );
    this.opening.handOverTo(pipe);
    poller.addReader(reader);
    link.receive({
      message: (bytes) => (bytes.length > 1 ? this.mapOutbox(reader, decode(bytes) as MemoryOffer) : poller.wake()),
      close: (reason) => this.lose(reason),
    });
  }

  private mapOutbox(reader: RingReader, offer: MemoryOffer): void {
    const mapping = this.closed ? undefined : openMapping(offer);
    if (!mapping) return;
    // The reader's last frames are still taken from it while the link closes.
    this.cleanup.unshift(mapping.release);
    reader.useOutbox(mapping.buffer);
  }
}
