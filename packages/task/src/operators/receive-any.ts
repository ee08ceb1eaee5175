import { type CallOptions, ShoalError } from '@shoal/base';
import type { CallQueue } from '../groups/call-queue.ts';
import { releaseInto } from '../groups/filled-arrays.ts';
import { ANY_RANK, type Work } from '../lanes/lane.ts';
import { type Binding, intoOf } from './binding.ts';

/** A channel's values from one rank. */
export interface Source {
  readonly queue: CallQueue;
  /** A value that did not fit its receive's `into`, and waits for the next receive. */
  readonly kept: readonly unknown[];
}

const NONE_YET = -1;
const NONE_EVER = -2;

/** `receiveAny`: a call on a queue of its own waits until some member has sent, and then receives from that one. */
export class AnyReceiver {
  private readonly queue: CallQueue;
  /** The search starts after the member that was served last: round robin. */
  private next = 0;
  private readonly reportedFailures = new Set<number>();

  /** `sources` are by rank. */
  constructor(
    private readonly binding: Binding,
    private readonly sources: readonly Source[],
    private readonly receive: (from: string, options: CallOptions | undefined) => Promise<unknown>,
  ) {
    this.queue = binding.membership.queueAt({ operator: binding.index, channel: { peer: ANY_RANK, sending: false } });
    const { lane } = this.queue;
    lane.streams.onFrame = () => lane.wake(ANY_RANK);
    // Not at once, since a queue changes in the middle of its own work.
    for (const { queue } of sources) queue.onChange = () => lane.isRunning && queueMicrotask(() => lane.wake(ANY_RANK));
  }

  /** Whether a call still waits for a sender. */
  get isWaiting(): boolean {
    return !this.queue.idle;
  }

  receiveAny(options: CallOptions | undefined): Promise<{ from: string; value: unknown }> {
    let chosen = NONE_YET;
    const isReady = (): boolean => {
      chosen = this.choose();
      return chosen !== NONE_YET;
    };
    return this.queue.call(options, () => {
      if (intoOf(options as object)) throw new ShoalError('INVALID_ARGUMENT', 'receiveAny takes no into');
      return this.workOf(isReady, () => this.receiveFrom(chosen, options));
    }) as Promise<never>;
  }

  /** A receive that must not take a value ahead of the calls that are waiting. */
  receiveInTurn(from: string, options: CallOptions | undefined): Promise<unknown> {
    const copy = options && { ...options };
    return this.queue.call(options, () => {
      const receive = (): Promise<unknown> => {
        releaseInto(work);
        return this.receive(from, copy);
      };
      const work = { ...this.workOf(() => true, receive), into: intoOf(options as object) };
      return work;
    });
  }

  private workOf(isReady: () => boolean, receive: () => Promise<unknown>): Work {
    return {
      isSend: false,
      parkedBytes: undefined,
      into: undefined,
      uncapturedBytes: 0,
      advance: isReady,
      awaitedRanks: () => this.binding.others().filter((rank) => !this.sources[rank].queue.nextFault),
      result(): Promise<unknown> {
        const received = receive();
        // The caller may get this promise only in a later turn.
        received.catch(() => {});
        return received;
      },
    };
  }

  /** A value goes before any fault. */
  private choose(): number {
    const { sources } = this;
    const { streams } = this.queue.lane;
    let faulty = NONE_YET;
    let mayCome = false;
    for (let turn = 0; turn < sources.length; turn++) {
      const rank = (this.next + turn) % sources.length;
      const { queue, kept } = sources[rank];
      const fault = queue.nextFault;
      if (!fault && queue.idle && (kept.length > 0 || streams.from(rank).peek())) return rank;
      if (!fault) mayCome ||= rank !== this.binding.membership.rank;
      else if (fault.code !== 'MEMBER_FINISHED' && !this.reportedFailures.has(rank)) faulty = rank;
    }
    if (this.hasSentToItself()) return NONE_YET;
    return faulty !== NONE_YET || mayCome ? faulty : NONE_EVER;
  }

  private hasSentToItself(): boolean {
    const { membership, index } = this.binding;
    const { rank } = membership;
    const sent = membership.queueAt({ operator: index, channel: { peer: rank, sending: true } });
    return sent.issued > this.sources[rank].queue.issued;
  }

  private receiveFrom(rank: number, options: CallOptions | undefined): Promise<unknown> {
    if (rank === NONE_EVER)
      throw new ShoalError('MEMBER_FINISHED', 'all other members have ended, and nothing is left to receive');
    if (this.sources[rank].queue.nextFault?.code === 'MEMBER_FAILED') this.reportedFailures.add(rank);
    this.next = rank + 1;
    const from = this.binding.membership.members[rank];
    return this.receive(from, options).then((value) => ({ from, value }));
  }
}
