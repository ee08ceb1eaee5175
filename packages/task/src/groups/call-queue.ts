import { abortError, type CallOptions, invalid, listNames, messageOf, ShoalError, watchCall } from '@shoal/base';
import { withFramesOf } from '@shoal/wire';
import type { Lane, Work } from '../lanes/lane.ts';
import { StrayMessage } from '../lanes/stray-message.ts';
import { type LaneListener, StreamLane } from '../lanes/stream-lane.ts';
import type { Streams } from '../lanes/streams.ts';
import type { CallMeter } from '../observation/call-meter.ts';
import { hasRoot } from '../operators/signature.ts';
import type { RootedCallOptions } from '../operators/types.ts';
import type { Poller } from '../transport/poller.ts';
import { Misfit } from '../values/arrays.ts';
import { BackgroundSends } from './background-sends.ts';
import { operatorAt } from './built-in-operators.ts';
import { Call, CallList } from './call.ts';
import { checkOperatorOptions } from './call-options.ts';
import { arraysBeingFilled, releaseInto, requireUnused } from './filled-arrays.ts';
import type { Fault, QueuePlace, WaitingCall } from './messages.ts';
import type { CallSite, Pacer } from './pacer.ts';
import type { QueueOwner } from './queue-owner.ts';
import { explainStray, rootAt, rootOffset } from './roots.ts';

/**
 * How long a call polls, with nothing moving, before it captures its input and returns. A collective also waits for as
 * long as that copy would take. A channel's send does not, since its peer may be sending too.
 */
const LINGER_MS = 0.02;
const COPIED_BYTES_PER_MS = 10e6;

/** Runs one member's calls in order, which is how they pair up with the other members'. */
export class CallQueue implements LaneListener {
  readonly lane: StreamLane;
  readonly pacer: Pacer;
  /** Only while the driver watches or traces. */
  meter: CallMeter | undefined;
  /** Told when the last call has settled, and when a fault is set. */
  onChange: (() => void) | undefined = undefined;
  private readonly isRooted: boolean;
  private readonly poller: Poller;
  private readonly calls = new CallList();
  private readonly background: BackgroundSends;
  private starting = false;
  private progressAtStart = 0;
  /** Of a call that failed before it was listed. */
  private earlyError: unknown;
  private fault: Fault | undefined;
  private faultRound = Number.POSITIVE_INFINITY;
  private stall = { progress: -1, round: -1, background: false, ms: 0 };

  constructor(
    readonly membership: QueueOwner,
    streams: Streams,
    readonly place: QueuePlace,
  ) {
    this.lane = new StreamLane(streams, this);
    this.isRooted = hasRoot(operatorAt(membership.spec, place.operator));
    this.pacer = membership.host.pacer;
    this.poller = membership.host.network.poller;
    this.background = new BackgroundSends(membership, this.describeWait, (call, error) => this.breakEpoch(call, error));
  }

  /** Calls made so far, finished or not. */
  get issued(): number {
    return this.lane.round + this.calls.length;
  }

  /** Once the queue is idle: the rounds that its callers take for done. */
  get resolved(): number {
    return this.lane.round + this.background.dropped;
  }

  get idle(): boolean {
    return this.calls.length === 0;
  }

  /** Whether the short path may make the next call. Whatever stands in its way, `call` is left to say. */
  get isClear(): boolean {
    const { membership } = this;
    if (this.calls.length > 0 || this.lane.round >= this.faultRound) return false;
    return membership.refusal === undefined && !membership.losses.isCarried;
  }

  /** Why the next call would fail, if it would. */
  get nextFault(): Fault | undefined {
    return this.issued >= this.faultRound ? this.fault : undefined;
  }

  /** Whether a caller waits for any of the calls. */
  get awaited(): boolean {
    return [...this.calls].some((call) => !call.parked);
  }

  get operatorName(): string {
    return operatorAt(this.membership.spec, this.place.operator).name;
  }

  /** The round of the first call that a returning task would leave without its outcome. */
  get unfinishedRound(): number | undefined {
    const index = [...this.calls].findIndex((call) => call.work.parkedBytes === undefined);
    return index < 0 ? undefined : this.lane.round + index;
  }

  /** `prepare` runs at once. If it throws, nothing is sent. A call that can finish now is never listed. */
  call<Result>(
    options: (CallOptions & RootedCallOptions) | undefined,
    prepare: (lane: Lane) => Work<Result>,
  ): Promise<Result> {
    const { lane, pacer } = this;
    const site = pacer.begin(this.call);
    const { round } = lane;
    let work: Work<Result> | undefined;
    try {
      if (options) checkOperatorOptions(options);
      const root = this.rootOffset(options?.root);
      if (root < 0)
        throw invalid('root', `the task id of a member (${listNames(this.membership.members)})`, options?.root);
      const prepared = prepare(lane);
      this.admit(prepared, options);
      work = prepared;
      const isFirst = this.calls.length === 0 && round < this.faultRound;
      if (isFirst) this.attempt(work, root);
      if (!isFirst || lane.round === round)
        return this.await(this.list(new Call(work, options, this.issued, root), isFirst), site) as Promise<Result>;
      this.meter?.ended(round, false);
      const result = this.resultOf(work);
      return pacer.pause ? pacer.pause.then(() => result) : Promise.resolve(result);
    } catch (error) {
      return Promise.reject(this.report(error, work ? round : this.issued, site, !work));
    }
  }

  /** Fails the calls from `round` on, now and later. */
  failFrom(round: number, fault: Fault): void {
    if (round >= this.faultRound) return;
    this.faultRound = round;
    this.fault = fault;
    if (this.lane.round >= round) this.rejectAll();
    this.onChange?.();
  }

  /** Forgets the calls without settling them: their task is gone. */
  abandon(): void {
    this.poller.remove(this.lane);
    for (const { unwatch, work } of this.calls.take()) {
      unwatch?.();
      releaseInto(work);
    }
  }

  /** The task now waits for the sends that went on in the background, so their limits apply again. */
  watchParked(): void {
    for (const call of this.calls) if (call.parked) this.background.watch(call);
  }

  /**
   * Called every `tickMs`. Describes the first call if nothing has moved since the last time. A send that the task starts
   * to wait for counts from then, or it would form a cycle with reports that are out of date.
   */
  stalled(tickMs: number, background: boolean): (Omit<WaitingCall, 'operator'> & { ms: number }) | undefined {
    if (this.idle) return undefined;
    const { progress, round } = this.lane;
    const unchanged =
      progress === this.stall.progress && round === this.stall.round && background === this.stall.background;
    this.stall = { progress, round, background, ms: unchanged ? this.stall.ms + tickMs : 0 };
    if (!unchanged) return undefined;
    const root = this.lane.root > 0 ? { root: rootAt(this.membership, this.place.operator, this.lane.root) } : {};
    return { round, ...root, waitingFor: this.waitingFor(), ms: this.stall.ms };
  }

  /**
   * A member that names another root sends to members that expect nothing from it, so no call of theirs need notice.
   * This looks for such a message. It is for stalls and for the end of a membership, and costs a call nothing.
   */
  checkRoots(): void {
    const { lane, membership } = this;
    if (!this.isRooted || this.faultRound < 0 || membership.broken) return;
    this.poller.drainRings();
    const stray = lane.streams.findStray(lane, lane.isRunning);
    if (!stray) return;
    const error = explainStray(stray, membership, this.place.operator);
    if (this.idle) membership.losses.sendLost(this.explain(error, stray.sent.round));
    membership.callFailed(this.place, lane.round, error);
  }

  finished(): void {
    const call = this.calls.first;
    if (!call) return;
    const round = this.lane.round - 1;
    try {
      // A value that does not fit must be put back before the next receive starts. Other results are made later, so
      // that decoding holds up no frame that is being relayed.
      if (call.parked || this.place.channel) call.result = { value: this.resultOf(call.work) };
    } catch (error) {
      call.error = error;
    }
    if (call.error instanceof Misfit) {
      this.withdraw(call, call.error);
      return;
    }
    this.calls.remove(call);
    this.settle(call, round);
    this.startNext();
  }

  failed(error: unknown): void {
    const call = this.calls.first;
    const { membership, place } = this;
    if (!call) this.earlyError = error;
    else if (error instanceof StrayMessage && this.isRooted)
      this.breakEpoch(call, explainStray(error, membership, place.operator));
    else this.breakEpoch(call, membership.translate(error));
  }

  /** Negative if it is no member. */
  rootOffset(root: string | undefined): number {
    return root === undefined || !this.isRooted ? 0 : rootOffset(this.membership, this.place.operator, root);
  }

  private admit(work: Work, options: CallOptions | undefined): void {
    const { membership } = this;
    const { refusal, losses } = membership;
    if (refusal) throw new ShoalError(refusal.code, refusal.message);
    if (options?.signal?.aborted) throw abortError(options.signal);
    if (work.into) requireUnused(work.into);
    const obstacle = losses.isCarried ? losses.obstacleTo(this.place, work.isSend) : undefined;
    if (!obstacle) return;
    membership.breakForAll(obstacle);
    throw new ShoalError(obstacle.code, obstacle.message);
  }

  private attempt(work: Work, root: number): void {
    const { lane } = this;
    const { channel } = this.place;
    this.start(work, root);
    if (!lane.isRunning) return;
    this.meter?.suspended();
    const bytes = work.uncapturedBytes;
    if (bytes > 0) this.poller.linger(lane, LINGER_MS + (channel ? 0 : bytes / COPIED_BYTES_PER_MS));
  }

  private start(work: Work, root: number): void {
    const { lane } = this;
    lane.root = root;
    this.progressAtStart = lane.progress;
    this.meter?.started(lane.round);
    lane.run(work);
  }

  private list(call: Call, hasStarted: boolean): Call {
    const { work } = call;
    const { earlyError, lane } = this;
    const hasFailed = lane.round >= this.faultRound;
    if (work.uncapturedBytes > 0 && !hasFailed && (lane.isRunning || !hasStarted)) work.capture?.(lane);
    if (work.into) arraysBeingFilled.set(work.into, work);
    if (this.idle) this.poller.add(lane);
    this.calls.push(call);
    this.earlyError = undefined;
    if (earlyError) this.failed(earlyError);
    if (hasFailed && !call.settled) this.rejectAll();
    return call;
  }

  private async await(call: Call, site: CallSite | undefined): Promise<unknown> {
    const { pacer } = this;
    try {
      if (!call.settled) await this.wait(call);
      if (pacer.pause) await pacer.pause;
      if (call.error) throw call.error;
      if (call.result) return call.result.value;
      return call.settled ? call.work.result() : call.work.earlyResult?.();
    } catch (error) {
      // Made after the await, so that even without `site` its stack leads through the caller's async frames.
      throw this.report(error, call.round, site, false);
    }
  }

  /** A channel's receive whose value does not fit gives its round back. */
  private resultOf<Result>(work: Work<Result>): Result {
    try {
      return work.result();
    } catch (error) {
      if (error instanceof Misfit && this.place.channel) this.lane.round--;
      throw error;
    }
  }

  /** If a member could pass over a refused collective call, its later calls would pair with the others' earlier ones. */
  private report(error: unknown, round: number, site: CallSite | undefined, wasRefused: boolean): ShoalError {
    const { membership, place } = this;
    const explained = this.explain(error, round);
    const breaksEpoch = (wasRefused || error instanceof Misfit) && !place.channel && !membership.refusal;
    if (breaksEpoch) membership.callFailed(place, round, error);
    if (this.lane.round >= this.faultRound) membership.losses.reported(place, explained.code, membership.broken);
    return site ? withFramesOf(explained, site) : explained;
  }

  private startNext(): void {
    if (this.starting) return;
    this.starting = true;
    for (let call = this.calls.first; call; call = this.calls.first) {
      if (this.lane.round >= this.faultRound) {
        this.rejectAll();
        break;
      }
      this.start(call.work, call.root);
      if (call.settled) continue;
      this.meter?.suspended();
      break;
    }
    this.starting = false;
  }

  private wait(call: Call): Promise<void> | undefined {
    const { background } = this;
    const graceMs = background.graceFor(call, this.place.channel !== undefined && this.calls.length === 1);
    if (graceMs === 0) {
      background.add(call);
      return undefined;
    }
    this.poller.resumeSoon(this.lane);
    const signal = call.options?.signal;
    const timeoutMs = call.options?.timeoutMs ?? this.membership.spec.timeoutMs;
    return new Promise((resolve) => {
      call.wake = resolve;
      if (!signal && timeoutMs === undefined && graceMs === undefined) return;
      const grace = graceMs === undefined ? undefined : setTimeout(() => background.add(call), graceMs);
      const unwatch = watchCall({ signal, timeoutMs }, this.describeWait, (error) => this.interrupt(call, error));
      call.unwatch = () => {
        clearTimeout(grace);
        unwatch();
      };
    });
  }

  private readonly describeWait = (): string => {
    const names = this.waitingFor();
    return this.membership.describeWait(names.length > 0 ? listNames(names) : 'the other members');
  };

  private settle(call: Call, round: number): void {
    this.meter?.ended(round, call.error !== undefined);
    call.settled = true;
    call.round = round;
    call.resume();
    releaseInto(call.work);
    if (call.parked) this.background.remove(call);
    this.poller.settled();
    if (this.idle) {
      this.poller.remove(this.lane);
      this.membership.queueEmptied();
      this.onChange?.();
    }
    // A channel's send waits only for the one before it.
    const next = this.calls.first;
    if (this.place.channel?.sending && next?.wake && !next.parked && next.work.parkedBytes !== undefined)
      this.background.add(next);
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
    this.membership.callFailed(this.place, round, error);
  }

  private rejectAll(): void {
    const { code, message, taskId, only, linkBroke } = this.fault as Fault;
    this.lane.close();
    for (const [index, call] of this.calls.take().entries()) {
      const round = this.lane.round + index;
      const meant = !only || (only.operator === this.place.operator && only.round === round && call.wake !== undefined);
      call.error ??= new ShoalError(meant ? code : 'GROUP_BROKEN', message, { taskId });
      if (call.parked) this.background.dropped++;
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
