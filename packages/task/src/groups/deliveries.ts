import { type Deferred, deferred, getOrInsert } from '@shoal/base';
import type { Pipe } from '../transport/pipe.ts';
import type { Fault } from './messages.ts';

/**
 * The pipes that one member writes to in one epoch. What it wrote counts as delivered only when the peer has
 * acknowledged it. After a pipe is lost, the driver's verdict decides: the peer had ended, or the link broke.
 */
export class Deliveries {
  /** A lost pipe stays here, since frames on a new one would follow a gap. */
  private readonly pipes = new Map<number, Pipe>();
  private readonly verdicts = new Map<number, Deferred<Fault | undefined>>();

  /** Set if a link has broken the epoch. A peer that ends after that may have ended for want of these frames. */
  linkFault: Fault | undefined;

  constructor(private readonly open: (rank: number) => Pipe) {}

  pipeTo(rank: number): Pipe {
    return getOrInsert(this.pipes, rank, () => this.open(rank));
  }

  /** Ends the wait for a peer's acknowledgement: with the fault of its link, or with none if the peer has ended. */
  judge(rank: number, fault?: Fault): void {
    this.verdictOn(rank).resolve(fault ?? this.linkFault);
  }

  /** Resolves with the fault of a link that left frames unacknowledged, if there is one. */
  async confirm(): Promise<Fault | undefined> {
    const outcomes = [...this.pipes].map(([rank, pipe]) =>
      Promise.race([pipe.delivered(), this.verdictOn(rank).promise]),
    );
    return (await Promise.all(outcomes)).find(Boolean) ?? undefined;
  }

  private verdictOn(rank: number): Deferred<Fault | undefined> {
    return getOrInsert(this.verdicts, rank, deferred<Fault | undefined>);
  }
}
