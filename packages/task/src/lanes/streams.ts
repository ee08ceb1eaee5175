import { CREDIT, type Frame, FrameHead, type FrameSource, NO_BYTES, OPEN } from '../transport/frame.ts';
import type { Pipe } from '../transport/pipe.ts';
import type { WaitMode } from '../transport/spin-policy.ts';
import { CreditWindow } from './credit.ts';
import { Inbound } from './inbound.ts';
import { Outbound } from './outbound.ts';
import { SEGMENT } from './steps.ts';
import { type Position, roundsAhead, StrayMessage } from './stray-message.ts';

/** One member of one epoch, as its streams need it. */
export interface StreamMember {
  readonly epoch: number;
  readonly rank: number;
  readonly size: number;
  readonly windowBytes: number;
  readonly waitMode: WaitMode;
  pipeTo(rank: number): Pipe;
}

/** The streams of one operator, opened as they are needed. Credit is per stream, so none can stall another. */
export class Streams {
  /** Told of every frame that is held for a call. */
  onFrame: (() => void) | undefined = undefined;
  private readonly outbounds: (Outbound | undefined)[] = [];
  private readonly inbounds: (Inbound | undefined)[] = [];

  constructor(
    readonly member: StreamMember,
    private readonly operator: number,
  ) {}

  to(rank: number): Outbound {
    this.outbounds[rank] ??= new Outbound(this.member.pipeTo(rank), this.newHead(), this.member.windowBytes);
    return this.outbounds[rank];
  }

  from(rank: number): Inbound {
    this.inbounds[rank] ??= this.newInbound(rank);
    return this.inbounds[rank];
  }

  frame(frame: Frame, stable: boolean, source: FrameSource | undefined): void {
    if (frame.kind === CREDIT) {
      this.outbounds[frame.from]?.grant(frame.total);
      return;
    }
    this.from(frame.from).push(frame, stable, source);
    this.onFrame?.();
  }

  /** Among the unread frames: one of a round that is over, or of the running call's round and another root. */
  findStray(position: Position, isRunning: boolean): StrayMessage | undefined {
    for (const inbound of this.inbounds) {
      const frame = inbound?.firstUnread;
      // Members whose shapes differ leave segments unread too, and the call's root reports that.
      if (frame?.kind !== OPEN || frame.tag === SEGMENT) continue;
      const ahead = roundsAhead(frame, position.round);
      if (ahead < 0 || (ahead === 0 && isRunning && frame.root !== position.root))
        return new StrayMessage(frame, position);
    }
    return undefined;
  }

  private newInbound(rank: number): Inbound {
    const head = this.newHead();
    head.kind = CREDIT;
    const { member } = this;
    const window = new CreditWindow(member.windowBytes, {
      get roundTripMs(): number {
        const pipe = member.pipeTo(rank);
        return (pipe.successor ?? pipe).roundTripMs;
      },
      now: () => performance.now(),
      grant(credit): void {
        head.total = credit;
        member.pipeTo(rank).write(head, NO_BYTES, false);
      },
    });
    return new Inbound(head.epoch, head.operator, window);
  }

  private newHead(): FrameHead {
    const head = new FrameHead();
    head.epoch = this.member.epoch;
    head.operator = this.operator;
    head.from = this.member.rank;
    return head;
  }
}
