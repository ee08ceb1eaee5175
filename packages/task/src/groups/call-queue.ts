import { messageOf, ShoalError, withFramesOf } from '@shoal/wire';
import { listNames } from '../arguments.ts';
import { abortError, CALL_OPTIONS, checkCallOptions, watchCall } from '../interruption.ts';
import { MESSAGE_COST } from '../lanes/credit.ts';
import { Fifo } from '../lanes/fifo.ts';
import type { Lane, Steps } from '../lanes/lane.ts';
import { type LaneListener, StreamLane } from '../lanes/stream-lane.ts';
import type { Streams } from '../lanes/streams.ts';
import type { CallMeter } from '../observation/call-meter.ts';
import type { CallOptions } from '../operators/types.ts';
import { type Payload, recycle } from '../values/payload.ts';
import type { Membership } from './membership.ts';
import type { Fault } from './messages.ts';

/** One object may serve a root's call and the other members', so any operator takes the names of all. */
const OPERATOR_CALL_OPTIONS = ['borrow', 'into', ...CALL_OPTIONS, 'own', 'counts', 'order'];

/** A call whose arguments are checked and captured. */
export interface Work<Raw, Result> {
  readonly steps: Steps<Raw>;
  /** Turns the algorithm's outcome into the caller's. If it throws, only this call fails. */
  readonly finish?: (raw: Raw) => Result;
  /** Set for a send that owns its bytes and needs no answer, and so may resolve early. */
  readonly parkedBytes?: number;
  /** Its memory can be reused once the algorithm has finished. */
  readonly spent?: Payload;
}

class Call {
  settled = false;
  /** The caller has gone on. */
  parked = false;
  raw: unknown;
  error: unknown;
  wake: (() => void) | undefined;
  /** Stops its timers, and its listening to a signal. */
  unwatch: (() => void) | undefined;

  constructor(
    readonly work: Work<unknown, unknown>,
    public round: number,
  ) {}

  resume(): void {
    this.unwatch?.();
    this.wake?.();
  }
}

/** Where a queue belongs. A collective has one queue; a channel has one per peer and direction. */
export interface QueuePlace {
  readonly operator: number;
  readonly channel?: { readonly peer: number; readonly sending: boolean };
}

/** Runs one member's calls in order, which is how they pair up with the other members'. */
export class CallQueue implements LaneListener {
  readonly lane: StreamLane;
  /** Only while the driver watches or traces. */
  meter: CallMeter | undefined;
  private readonly calls = new Fifo<Call>();
  private parkedCost = 0;
  private starting = false;
  private progressAtStart = 0;
  private fault: Fault | undefined;
  private faultRound = Number.POSITIVE_INFINITY;
  private stall = { progress: -1, round: -1, ms: 0 };

  constructor(
    readonly membership: Membership,
    streams: Streams,
    readonly place: QueuePlace,
  ) {
    this.lane = new StreamLane(streams, this);
  }

  /** Calls made so far, finished or not. */
  get issued(): number {
    return this.lane.round + this.calls.length;
  }

  get idle(): boolean {
    return this.calls.length === 0;
  }

  /** Whether a caller waits for any of the calls. */
  get awaited(): boolean {
    return [...this.calls].some((call) => !call.parked);
  }

  get operatorName(): string {
    return this.membership.spec.operators[this.place.operator].name;
  }

  /** The round of the first call that a returning task would leave without its outcome. */
  get unfinishedRound(): number | undefined {
    const index = [...this.calls].findIndex((call) => call.work.parkedBytes === undefined);
    return index < 0 ? undefined : this.lane.round + index;
  }

  /** `prepare` runs at once. If it throws, nothing is sent and no round is used. */
  async call<Raw, Result = Raw>(
    options: CallOptions | undefined,
    prepare: (lane: Lane) => Work<Raw, Result>,
  ): Promise<Result> {
    const { pacer, network } = this.membership.host;
    const origin = pacer.begin(this.call);
    let call: Call | undefined;
    try {
      if (options) checkCallOptions(options, OPERATOR_CALL_OPTIONS);
      const work = prepare(this.lane);
      call = new Call(work as Work<unknown, unknown>, this.issued);
      this.enqueue(call, options?.signal);
      if (!call.settled) network.poll(call);
      if (!call.settled) await this.wait(call, options);
      if (pacer.pause) await pacer.pause;
      if (call.error) throw call.error;
      return work.finish ? work.finish(call.raw as Raw) : (call.raw as Result);
    } catch (error) {
      // Made after the await, so that even without `origin` its stack leads through the caller's async frames.
      const explained = this.explain(error, call?.round ?? this.issued);
      throw origin ? withFramesOf(explained, origin) : explained;
    }
  }

  /** Fails the calls from `round` on, now and later. */
  failFrom(round: number, fault: Fault): void {
    if (round >= this.faultRound) return;
    this.faultRound = round;
    this.fault = fault;
    if (this.lane.round >= round) this.rejectAll();
  }

  /** Forgets the calls without settling them: their task is gone. */
  abandon(): void {
    this.membership.host.network.pendingCalls -= this.calls.length;
    for (const call of this.calls.take()) call.unwatch?.();
  }

  /** Called every `tickMs`. Describes the first call if nothing has moved since the last time. */
  stalled(tickMs: number): { round: number; waitingFor: string[]; ms: number } | undefined {
    if (this.idle) return undefined;
    const { progress, round } = this.lane;
    const unchanged = progress === this.stall.progress && round === this.stall.round;
    this.stall = { progress, round, ms: unchanged ? this.stall.ms + tickMs : 0 };
    return unchanged ? { round, waitingFor: this.waitingFor(), ms: this.stall.ms } : undefined;
  }

  finished(raw: unknown): void {
    const call = this.calls.shift();
    if (!call) return;
    call.raw = raw;
    if (call.work.spent) recycle(call.work.spent);
    this.settle(call, this.lane.round - 1);
    this.startNext();
  }

  failed(error: unknown): void {
    this.breakEpoch(this.calls.first as Call, this.membership.translate(error));
  }

  private enqueue(call: Call, signal: AbortSignal | undefined): void {
    const { refusal } = this.membership;
    if (refusal) throw new ShoalError(refusal.code, refusal.message);
    if (signal?.aborted) {
      if (!this.place.channel) this.membership.callFailed(this, this.issued, abortError(signal));
      throw abortError(signal);
    }
    this.calls.push(call);
    this.membership.host.network.pendingCalls++;
    if (this.calls.length === 1) this.startNext();
  }

  private startNext(): void {
    if (this.starting) return;
    this.starting = true;
    for (let call = this.calls.first; call; call = this.calls.first) {
      if (this.lane.round >= this.faultRound) {
        this.rejectAll();
        break;
      }
      this.progressAtStart = this.lane.progress;
      this.meter?.started(this.lane.round);
      this.lane.run(call.work.steps);
      if (call.settled) continue;
      this.meter?.suspended();
      break;
    }
    this.starting = false;
  }

  private wait(call: Call, options: CallOptions | undefined): Promise<void> | undefined {
    const { tuning, network } = this.membership.host;
    const graceMs = this.graceFor(call, tuning.windowBytes, tuning.sendGraceMs);
    if (graceMs === 0) {
      this.park(call);
      return undefined;
    }
    if (this.membership.onOneMachine) network.awaitingNeighbours(this.membership.size);
    const signal = options?.signal;
    const timeoutMs = options?.timeoutMs ?? this.membership.spec.timeoutMs;
    return new Promise((resolve) => {
      call.wake = resolve;
      if (!signal && timeoutMs === undefined && graceMs === undefined) return;
      const grace = graceMs === undefined ? undefined : setTimeout(() => this.park(call), graceMs);
      const describeWait = (): string => this.membership.describeWait(listNames(this.waitingFor()));
      const unwatch = watchCall({ signal, timeoutMs }, describeWait, (error) => this.interrupt(call, error));
      call.unwatch = () => {
        clearTimeout(grace);
        unwatch();
      };
    });
  }

  /**
   * How long a send waits before it goes on in the background, if it may. It first tries to finish, because a task
   * that computes next would hold its bytes back.
   */
  private graceFor({ work }: Call, windowBytes: number, graceMs: number): number | undefined {
    if (work.parkedBytes === undefined) return undefined;
    if (this.parkedCost + work.parkedBytes + MESSAGE_COST <= windowBytes) return this.parkedCost > 0 ? 0 : graceMs;
    return this.place.channel && this.calls.length === 1 ? 0 : undefined;
  }

  private park(call: Call): void {
    call.parked = true;
    this.parkedCost += (call.work.parkedBytes as number) + MESSAGE_COST;
    call.resume();
  }

  private settle(call: Call, round: number): void {
    this.meter?.ended(round, call.error !== undefined);
    call.settled = true;
    call.round = round;
    call.resume();
    if (call.parked) this.parkedCost -= (call.work.parkedBytes as number) + MESSAGE_COST;
    this.membership.callSettled();
    // A channel's send waits only for the one before it.
    const next = this.calls.first;
    if (this.place.channel?.sending && next?.wake && !next.parked && next.work.parkedBytes !== undefined)
      this.park(next);
  }

  private interrupt(call: Call, error: ShoalError): void {
    const { channel } = this.place;
    const first = call === this.calls.first;
    const untouched = channel && (!first || (!channel.sending && this.lane.progress === this.progressAtStart));
    // After a regroup or a return the peer counts on every call that was made, so none can be taken back.
    if (!untouched || this.membership.refusal) {
      this.breakEpoch(call, error);
      return;
    }
    const calls = this.calls.take();
    for (const other of calls) if (other !== call) this.calls.push(other);
    call.error = error;
    this.settle(call, this.lane.round + calls.indexOf(call));
    if (!first) return;
    this.lane.withdraw();
    this.startNext();
  }

  private breakEpoch(call: Call, error: ShoalError): void {
    const round = this.lane.round + [...this.calls].indexOf(call);
    call.error = error;
    this.membership.callFailed(this, round, error, call.parked ? this.explain(error, round) : undefined);
  }

  private rejectAll(): void {
    const { code, message, taskId, only } = this.fault as Fault;
    this.lane.close();
    for (const [index, call] of this.calls.take().entries()) {
      const round = this.lane.round + index;
      const meant = !only || (only.operator === this.place.operator && only.round === round && call.wake !== undefined);
      call.error ??= new ShoalError(meant ? code : 'GROUP_BROKEN', message, { taskId });
      this.settle(call, round);
    }
  }

  private waitingFor(): string[] {
    return this.lane.waitingFor().map((rank) => this.membership.members[rank]);
  }

  private explain(error: unknown, round: number): ShoalError {
    const { spec, members, rank } = this.membership;
    const known = error instanceof ShoalError;
    const operator = this.operatorName;
    const message = `${spec.name}.${operator}, round ${round}, in ${members[rank]}: ${messageOf(error)}`;
    return new ShoalError(known ? error.code : 'INVALID_ARGUMENT', message, {
      group: spec.name,
      operator,
      round,
      taskId: (known ? error.taskId : undefined) ?? members[rank],
      cause: known ? error.cause : error,
    });
  }
}
