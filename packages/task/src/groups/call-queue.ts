import type { CallOptions } from '@shoal/base';
import { abortError, CALL_OPTIONS, checkCallOptions, listNames, messageOf, ShoalError, watchCall } from '@shoal/base';
import { withFramesOf } from '@shoal/wire';
import { MESSAGE_COST } from '../lanes/credit.ts';
import type { Lane } from '../lanes/lane.ts';
import { type LaneListener, StreamLane } from '../lanes/stream-lane.ts';
import type { Streams } from '../lanes/streams.ts';
import type { CallMeter } from '../observation/call-meter.ts';
import { Misfit } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { recycle } from '../values/payload.ts';
import { Call, CallList, type Work } from './call.ts';
import type { Membership } from './membership.ts';
import type { Fault, QueuePlace } from './messages.ts';

/** One object may serve a root's call and the other members', so any operator takes the names of all. */
const OPERATOR_CALL_OPTIONS = ['borrow', 'into', ...CALL_OPTIONS, 'own', 'counts', 'order'];

/** How long a task that is leaving waits for a background send whose signal has aborted. */
const ABORTED_SEND_MS = 1000;

/** The `into` arrays of pending calls, in all groups. Two calls that filled one would spoil each other's result. */
const arraysInUse = new WeakSet<NumericArray>();

/** Runs one member's calls in order, which is how they pair up with the other members'. */
export class CallQueue implements LaneListener {
  readonly lane: StreamLane;
  /** Only while the driver watches or traces. */
  meter: CallMeter | undefined;
  private readonly calls = new CallList();
  private parkedCost = 0;
  /** Sends that had resolved when a fault cut them off. */
  private dropped = 0;
  private starting = false;
  private progressAtStart = 0;
  private fault: Fault | undefined;
  private faultRound = Number.POSITIVE_INFINITY;
  private stall = { progress: -1, round: -1, background: false, ms: 0 };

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

  /** Once the queue is idle: the rounds that its callers take for done. */
  get resolved(): number {
    return this.lane.round + this.dropped;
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

  /** `prepare` runs at once. If it throws, nothing is sent. */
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
      call = this.enqueue(new Call(work as Work<unknown, unknown>, options, this.issued));
      if (!call.settled) network.poll(call);
      if (!call.settled) await this.wait(call);
      if (pacer.pause) await pacer.pause;
      if (call.error) throw call.error;
      return work.finish ? work.finish(call.raw as Raw) : (call.raw as Result);
    } catch (error) {
      // Made after the await, so that even without `origin` its stack leads through the caller's async frames.
      const explained = this.explain(error, call?.round ?? this.issued);
      this.rejected(explained, error, !call || error instanceof Misfit);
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
    for (const call of this.calls.take()) {
      call.unwatch?.();
      release(call);
    }
  }

  /** The task now waits for the sends that went on in the background, so their limits apply again. */
  watchParked(): void {
    for (const call of this.calls) if (call.parked) this.watchInBackground(call);
  }

  /**
   * Called every `tickMs`. Describes the first call if nothing has moved since the last time. A send that the task starts
   * to wait for counts from then, or it would form a cycle with reports that are out of date.
   */
  stalled(tickMs: number, background: boolean): { round: number; waitingFor: string[]; ms: number } | undefined {
    if (this.idle) return undefined;
    const { progress, round } = this.lane;
    const unchanged =
      progress === this.stall.progress && round === this.stall.round && background === this.stall.background;
    this.stall = { progress, round, background, ms: unchanged ? this.stall.ms + tickMs : 0 };
    return unchanged ? { round, waitingFor: this.waitingFor(), ms: this.stall.ms } : undefined;
  }

  finished(raw: unknown): void {
    const call = this.calls.first;
    if (!call) return;
    const { claim, spent } = call.work;
    const round = this.lane.round - 1;
    try {
      call.raw = claim ? claim(raw) : raw;
    } catch (error) {
      call.error = error;
    }
    if (call.error instanceof Misfit) {
      this.lane.round = round;
      this.withdraw(call, call.error);
      return;
    }
    if (spent) recycle(spent);
    this.calls.remove(call);
    this.settle(call, round);
    this.startNext();
  }

  failed(error: unknown): void {
    this.breakEpoch(this.calls.first as Call, this.membership.translate(error));
  }

  private enqueue(call: Call): Call {
    const { membership, place } = this;
    const { refusal } = membership;
    if (refusal) throw new ShoalError(refusal.code, refusal.message);
    if (call.options?.signal?.aborted) throw abortError(call.options.signal);
    const obstacle = membership.losses.obstacleTo(place, call.work.isSend);
    if (obstacle) {
      membership.breakForAll(obstacle);
      throw new ShoalError(obstacle.code, obstacle.message);
    }
    if (call.options) reserve(call);
    this.calls.push(call);
    membership.host.network.pendingCalls++;
    if (this.calls.length === 1) this.startNext();
    return call;
  }

  /** If a member could pass over a refused collective call, its later calls would pair with the others' earlier ones. */
  private rejected({ code, round }: ShoalError, error: unknown, wasRefused: boolean): void {
    const { membership, place } = this;
    if (wasRefused && !place.channel && !membership.refusal) membership.callFailed(this, round as number, error);
    if (this.lane.round >= this.faultRound) membership.losses.reported(place, code, membership.broken);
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

  private wait(call: Call): Promise<void> | undefined {
    const { tuning, network } = this.membership.host;
    const graceMs = this.graceFor(call, tuning.windowBytes, tuning.sendGraceMs);
    if (graceMs === 0) {
      this.park(call);
      return undefined;
    }
    if (this.membership.onOneMachine) network.awaitingNeighbours(this.membership.size);
    const signal = call.options?.signal;
    const timeoutMs = this.timeoutOf(call);
    return new Promise((resolve) => {
      call.wake = resolve;
      if (!signal && timeoutMs === undefined && graceMs === undefined) return;
      const grace = graceMs === undefined ? undefined : setTimeout(() => this.park(call), graceMs);
      const unwatch = watchCall({ signal, timeoutMs }, this.describeWait, (error) => this.interrupt(call, error));
      call.unwatch = () => {
        clearTimeout(grace);
        unwatch();
      };
    });
  }

  /** A signal may have aborted since the send resolved, and so does not cut off one that is about to finish. */
  private watchInBackground(call: Call): void {
    const signal = call.options?.signal;
    let timer: NodeJS.Timeout | undefined;
    const giveUp = (error: ShoalError): void => {
      if (error.code === 'TIMEOUT') this.breakEpoch(call, error);
      else timer = setTimeout(() => this.breakEpoch(call, error), ABORTED_SEND_MS);
    };
    call.unwatch?.();
    const unwatch = watchCall({ signal, timeoutMs: this.timeoutOf(call) }, this.describeWait, giveUp);
    if (signal?.aborted) giveUp(abortError(signal));
    call.unwatch = () => {
      clearTimeout(timer);
      unwatch();
    };
  }

  private timeoutOf({ options }: Call): number | undefined {
    return options?.timeoutMs ?? this.membership.spec.timeoutMs;
  }

  private readonly describeWait = (): string => this.membership.describeWait(listNames(this.waitingFor()));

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
    if (this.membership.refusal) this.watchInBackground(call);
  }

  private settle(call: Call, round: number): void {
    this.meter?.ended(round, call.error !== undefined);
    call.settled = true;
    call.round = round;
    call.resume();
    release(call);
    if (call.parked) this.parkedCost -= (call.work.parkedBytes as number) + MESSAGE_COST;
    this.membership.callSettled();
    // A channel's send waits only for the one before it.
    const next = this.calls.first;
    if (this.place.channel?.sending && next?.wake && !next.parked && next.work.parkedBytes !== undefined)
      this.park(next);
  }

  private interrupt(call: Call, error: ShoalError): void {
    const { channel } = this.place;
    const hasBegun = call === this.calls.first && (channel?.sending || this.lane.progress !== this.progressAtStart);
    if (channel && !hasBegun) this.withdraw(call, error);
    else this.breakEpoch(call, error);
  }

  /** Fails a channel's call as if it had never been made. */
  private withdraw(call: Call, error: ShoalError): void {
    // After a regroup or a return the peer counts on every call that was made, so none can be taken back.
    if (this.membership.refusal) {
      this.breakEpoch(call, error);
      return;
    }
    const wasFirst = call === this.calls.first;
    this.calls.remove(call);
    call.error = error;
    this.settle(call, wasFirst ? this.lane.round : call.round);
    if (!wasFirst) return;
    this.lane.withdraw();
    this.startNext();
  }

  private breakEpoch(call: Call, error: ShoalError): void {
    const round = this.lane.round + [...this.calls].indexOf(call);
    call.error = error;
    if (call.parked) this.membership.losses.sendLost(this.explain(error, round));
    this.membership.callFailed(this, round, error);
  }

  private rejectAll(): void {
    const { code, message, taskId, only, linkBroke } = this.fault as Fault;
    this.lane.close();
    for (const [index, call] of this.calls.take().entries()) {
      const round = this.lane.round + index;
      const meant = !only || (only.operator === this.place.operator && only.round === round && call.wake !== undefined);
      call.error ??= new ShoalError(meant ? code : 'GROUP_BROKEN', message, { taskId });
      if (call.parked) this.dropped++;
      if (call.parked && linkBroke) this.membership.losses.sendLost(this.explain(call.error, round));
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

function intoOf({ work, options }: Call): NumericArray | undefined {
  return work.isSend ? undefined : (options as { into?: NumericArray } | undefined)?.into;
}

function reserve(call: Call): void {
  const into = intoOf(call);
  if (!ArrayBuffer.isView(into)) return;
  if (arraysInUse.has(into))
    throw new ShoalError('INVALID_ARGUMENT', 'into is being filled by another call: await that');
  arraysInUse.add(into);
}

function release(call: Call): void {
  const into = intoOf(call);
  if (into) arraysInUse.delete(into);
}
