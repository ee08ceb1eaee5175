import { CREDIT, type DeferredBytes, FrameHead, NO_BYTES, type Pipe } from '../transport/pipe.ts';
import { Inbound } from './inbound.ts';
import { Outbound } from './outbound.ts';

/** One member's place in one epoch. */
export interface Seat {
  readonly epoch: number;
  readonly rank: number;
  readonly size: number;
  readonly windowBytes: number;
  pipeTo(rank: number): Pipe;
}

/** The streams of one operator, opened as they are needed. Credit is per stream, so none can stall another. */
export class Streams {
  private readonly outbounds: (Outbound | undefined)[] = [];
  private readonly inbounds: (Inbound | undefined)[] = [];

  constructor(
    readonly seat: Seat,
    private readonly operator: number,
  ) {}

  to(rank: number): Outbound {
    this.outbounds[rank] ??= new Outbound(this.seat.pipeTo(rank), this.newHead(), this.seat.windowBytes);
    return this.outbounds[rank];
  }

  from(rank: number): Inbound {
    this.inbounds[rank] ??= this.newInbound(rank);
    return this.inbounds[rank];
  }

  frame(head: FrameHead, bytes: Uint8Array | DeferredBytes, stable: boolean): void {
    if (head.kind === CREDIT) this.outbounds[head.from]?.grant(head.total);
    else this.from(head.from).frame(head, bytes, stable);
  }

  private newInbound(rank: number): Inbound {
    const head = this.newHead();
    head.kind = CREDIT;
    return new Inbound(this.seat.windowBytes, (limit) => {
      head.total = limit;
      this.seat.pipeTo(rank).write(head, NO_BYTES, false);
    });
  }

  private newHead(): FrameHead {
    const head = new FrameHead();
    head.epoch = this.seat.epoch;
    head.operator = this.operator;
    head.from = this.seat.rank;
    return head;
  }
}
