import type { Inbound, InboundOwner } from './inbound.ts';
import type { Accept, Lane, Steps } from './lane.ts';
import type { Outbound, OutboundOwner } from './outbound.ts';
import type { Streams } from './streams.ts';

export interface LaneListener {
  finished(result: unknown): void;
  failed(error: unknown): void;
}

/** Runs one algorithm at a time over an operator's streams, resuming it straight from the frame that it waits for. */
export class StreamLane implements Lane, InboundOwner, OutboundOwner {
  readonly rank: number;
  readonly size: number;
  /** How many algorithms have finished. */
  round = 0;
  /** Changes whenever bytes move, so that a slow transfer is not taken for a stall. */
  progress = 0;
  private steps: Steps<unknown> | undefined;
  private returned: IteratorReturnResult<unknown> | undefined;
  private advancing = false;
  private flushing = false;
  private pendingReceives = 0;
  private readonly inbounds = new Map<number, Inbound>();
  private readonly outbounds = new Map<number, Outbound>();
  private readonly backedUp = new Set<Outbound>();

  constructor(
    private readonly streams: Streams,
    private readonly listener: LaneListener,
  ) {
    this.rank = streams.seat.rank;
    this.size = streams.seat.size;
  }

  get flushed(): boolean {
    return this.backedUp.size === 0;
  }

  run(steps: Steps<unknown>): void {
    this.steps = steps;
    this.advance();
  }

  open(to: number, tag: number, total: number): void {
    const outbound = this.outboundTo(to);
    outbound.push({ round: this.round, tag, total });
    this.pump(outbound);
  }

  write(to: number, bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    const outbound = this.outboundTo(to);
    outbound.push(bytes);
    this.pump(outbound);
  }

  send(to: number, tag: number, bytes: Uint8Array): void {
    if (this.outboundTo(to).trySend(this.round, tag, bytes)) return;
    this.open(to, tag, bytes.length);
    this.write(to, bytes);
  }

  *flush(): Steps<void> {
    this.flushing = true;
    yield;
    this.flushing = false;
  }

  receive(from: number, accept: Accept): void {
    let inbound = this.inbounds.get(from);
    if (!inbound) {
      inbound = this.streams.from(from);
      this.inbounds.set(from, inbound);
    }
    this.pendingReceives++;
    inbound.post(this, accept);
  }

  /** The ranks that the running algorithm needs something from: a message, or room for one. */
  waitingFor(): number[] {
    const senders = [...this.inbounds].filter(([, inbound]) => inbound.awaited);
    const receivers = [...this.outbounds].filter(([, outbound]) => !outbound.idle);
    return [...new Set([...senders, ...receivers].map(([rank]) => rank))].sort((left, right) => left - right);
  }

  sentBytes(): [rank: number, bytes: number][] {
    return Array.from(this.outbounds, ([rank, { bytes }]) => [rank, bytes]);
  }

  /** Bytes so far. */
  traffic(): { sent: number; received: number } {
    const totals = { sent: 0, received: 0 };
    for (const { bytes } of this.outbounds.values()) totals.sent += bytes;
    for (const { bytes } of this.inbounds.values()) totals.received += bytes;
    return totals;
  }

  /** Forgets an algorithm that has neither sent nor received anything, and leaves the lane usable. */
  withdraw(): void {
    for (const inbound of this.inbounds.values()) inbound.withdraw();
    this.pendingReceives = 0;
    this.steps = this.returned = undefined;
  }

  /** After this, no memory that an algorithm gave is written again. */
  close(): void {
    if (!this.advancing) this.steps?.return(undefined);
    this.steps = undefined;
    for (const stream of [...this.inbounds.values(), ...this.outbounds.values()]) stream.close();
  }

  received(): void {
    this.progress++;
    if (--this.pendingReceives === 0) this.advance();
  }

  drained(): void {
    for (const outbound of this.backedUp) if (outbound.idle) this.backedUp.delete(outbound);
    this.advance();
  }

  progressed(): void {
    this.progress++;
  }

  failed(error: unknown): void {
    this.steps = undefined;
    this.listener.failed(error);
  }

  private advance(): void {
    if (this.advancing) return;
    this.advancing = true;
    try {
      while (this.steps && !this.returned && this.pendingReceives === 0 && (!this.flushing || this.flushed)) {
        const step = this.steps.next();
        if (step.done) this.returned = step;
      }
    } catch (error) {
      this.failed(error);
    }
    this.advancing = false;
    if (!this.steps || !this.returned || this.pendingReceives > 0 || !this.flushed) return;
    const { value } = this.returned;
    this.steps = this.returned = undefined;
    this.round++;
    this.listener.finished(value);
  }

  private outboundTo(rank: number): Outbound {
    let outbound = this.outbounds.get(rank);
    if (!outbound) {
      outbound = this.streams.to(rank);
      outbound.owner = this;
      this.outbounds.set(rank, outbound);
    }
    return outbound;
  }

  private pump(outbound: Outbound): void {
    outbound.pump();
    if (!outbound.idle) this.backedUp.add(outbound);
  }
}
