import { operatorAt } from '../groups/built-in-operators.ts';
import type { QueuePlace } from '../groups/messages.ts';
import type { QueueOwner } from '../groups/queue-owner.ts';
import type { StreamLane } from '../lanes/stream-lane.ts';
import type { OperatorActivity, SpanLabel } from './reports.ts';
import type { SpanRecorder } from './span-recorder.ts';

/** Reading the clock would slow the shortest calls, so only about one call in this long is timed. */
const SAMPLE_MS = 0.25;
const MAX_STRIDE = 1023;
const MAX_MAIN_PEERS = 8;

interface MeteredQueue {
  readonly membership: QueueOwner;
  readonly place: QueuePlace;
  readonly lane: StreamLane;
  readonly operatorName: string;
  readonly idle: boolean;
}

/** Measures the calls of one queue, which run one at a time. */
export class CallMeter {
  /** How many calls each timed one stands for. Odd, so that it falls on every call of a short cycle in turn. */
  private stride = 1;
  private untilTimed = 1;
  /** The round of the call that is being timed, or -1. */
  private timedRound = -1;
  private startedAt = 0;
  private suspendedAt: number | undefined;
  private waitedMs = 0;
  private reportedAt: number;
  private reportedRound = 0;
  private readonly reportedBytes = new Map<number, number>();
  private traced = { sent: 0, received: 0 };
  private row = 0;
  private readonly label: SpanLabel;

  constructor(
    private readonly queue: MeteredQueue,
    private readonly now: () => number,
    private readonly recorder: SpanRecorder | undefined,
  ) {
    const { spec, members } = queue.membership;
    const { operator, channel } = queue.place;
    const peer = channel && { [channel.sending ? 'to' : 'from']: members[channel.peer] };
    this.label = { group: spec.name, operator: queue.operatorName, kind: operatorAt(spec, operator).kind, ...peer };
    this.reportedAt = now();
  }

  /** A call's turn has come. */
  started(round: number): void {
    // A call that the short path gives up starts a second time.
    if (round !== this.timedRound && --this.untilTimed === 0) this.time(round);
  }

  /** The call has done all that it can without the other members. */
  suspended(): void {
    if (this.timedRound >= 0) this.suspendedAt ??= this.now();
  }

  ended(round: number, failed: boolean): void {
    if (round === this.timedRound) this.finish(failed);
  }

  /** The task is over, and a call that is still open will never end. */
  close(): void {
    if (this.timedRound >= 0) this.finish(true);
  }

  /** What has happened since the last time. */
  take(): { waitedMs: number; activity: OperatorActivity | undefined } {
    const { lane, place, membership, idle } = this.queue;
    const now = this.now();
    const rounds = lane.round - this.reportedRound;
    const unseenWait = !idle && rounds === 0 && this.timedRound < 0;
    const waitedMs = this.waitedMs + (unseenWait ? now - this.reportedAt : this.unreportedWait(now));
    const sent = lane
      .sentBytes()
      .map(([rank, bytes]) => {
        const fresh = bytes - (this.reportedBytes.get(rank) ?? 0);
        this.reportedBytes.set(rank, bytes);
        return { rank, bytes: fresh };
      })
      .filter(({ bytes }) => bytes > 0)
      .sort((left, right) => right.bytes - left.bytes);
    this.reportedAt = now;
    this.reportedRound = lane.round;
    this.waitedMs = 0;
    // The calls may have become slow, and would then go untimed for long.
    this.stride = this.untilTimed = 1;
    if (rounds === 0 && sent.length === 0) return { waitedMs, activity: undefined };
    const main = sent.slice(0, MAX_MAIN_PEERS).filter(({ bytes }) => 2 * bytes >= sent[0].bytes);
    const activity = {
      group: membership.spec.id,
      epoch: membership.epoch,
      rank: membership.rank,
      operator: place.operator,
      rounds: place.channel?.sending === false ? 0 : rounds,
      sentBytes: sent.reduce((total, { bytes }) => total + bytes, 0),
      mainPeers: main.map(({ rank }) => rank),
    };
    return { waitedMs, activity };
  }

  private time(round: number): void {
    const now = this.now();
    const sinceLast = now - this.startedAt;
    if (this.recorder) this.row = this.recorder.takeRow();
    else if (sinceLast < SAMPLE_MS) this.stride = Math.min(MAX_STRIDE, 2 * this.stride + 1);
    else if (sinceLast > 4 * SAMPLE_MS) this.stride = Math.max(1, (this.stride - 1) / 2);
    this.untilTimed = this.stride;
    this.timedRound = round;
    this.startedAt = now;
  }

  private finish(failed: boolean): void {
    const { timedRound, startedAt, suspendedAt } = this;
    const now = this.now();
    this.waitedMs += this.stride * this.unreportedWait(now);
    this.timedRound = -1;
    this.suspendedAt = undefined;
    if (!this.recorder) return;
    const before = this.traced;
    this.traced = this.queue.lane.traffic();
    const sent = this.traced.sent - before.sent;
    const received = this.traced.received - before.received;
    const waited = now - (suspendedAt ?? now);
    this.recorder.add(this.label, this.row, [timedRound, startedAt, now, waited, sent, received, Number(failed)]);
  }

  private unreportedWait(now: number): number {
    return this.suspendedAt === undefined ? 0 : now - Math.max(this.suspendedAt, this.reportedAt);
  }
}
