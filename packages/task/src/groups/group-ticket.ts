import type { CallOptions } from '@shoal/base';
import { checkCallOptions, type Deferred, deferred, getOrInsert, interruptible, ShoalError } from '@shoal/base';
import { Checkpoints } from '../checkpoints/checkpoints.ts';
import { createHandles } from '../operators/handles.ts';
import type { Group, GroupSplitOptions, Operators } from '../operators/types.ts';
import { unpackMembers } from './member-list.ts';
import { type GroupHost, Membership } from './membership.ts';
import type { Fault, GroupNotice, GroupSpec, Wait } from './messages.ts';
import { Splits, type Subgroups } from './splits.ts';

const STALE: Fault = { code: 'STALE_GROUP', message: 'this membership is over: use the one that regroup returns' };

/** One task's standing in one group, from before the group starts and across its epochs. */
export class GroupTicket {
  /** The latest epoch that this task is in. */
  membership: Membership | undefined;
  private readonly checkpoints: Checkpoints;
  private readonly splits: Splits;
  /** Set once the task has returned or has called `leave`. */
  private leaving: Promise<void> | undefined;
  private isDisposed = false;
  private next: Deferred<Membership> | undefined;
  private waitedMs = 0;
  private ended: Fault | undefined;
  private joiners = 0;
  private readonly successors = new WeakMap<Membership, Promise<Membership>>();
  private readonly groups = new WeakMap<Membership, Group<Operators>>();

  constructor(
    readonly spec: GroupSpec,
    private readonly taskId: string,
    private readonly host: GroupHost,
    subgroups: Subgroups,
    private readonly onLeft: () => void,
  ) {
    this.splits = new Splits(subgroups);
    this.checkpoints = new Checkpoints(spec, host);
  }

  async open(operators: Operators, options: CallOptions = {}): Promise<Group<Operators>> {
    checkCallOptions(options);
    return this.groupFor(this.membership ?? (await this.waitFor(this.awaitEpoch(), options, 'start')), operators);
  }

  notice(notice: GroupNotice): void {
    const { membership } = this;
    if (notice.type === 'epoch' && this.isDisposed) this.host.router.open(notice.epoch);
    else if (notice.type === 'epoch') {
      membership?.break(STALE);
      if (membership) this.host.observer?.retire(membership);
      const epoch = { ...notice, members: unpackMembers(notice.members) };
      this.membership = new Membership(this.spec, epoch, this.taskId, this.host, membership);
      this.joiners = 0;
      this.next?.resolve(this.membership);
      this.next = undefined;
    } else if (notice.type === 'joiners') this.joiners = notice.count;
    else if (notice.type === 'split') this.splits.answered(notice.subgroup);
    else if (notice.type === 'ended') this.end(notice.fault);
    else if (notice.epoch !== membership?.epoch) return;
    else if (notice.type === 'departed') membership.departed(notice.departure);
    else if (notice.type === 'memberFailed') membership.memberFailed(notice.fault);
    else if (notice.type === 'linkJudged') membership.linkJudged(notice.peer, notice.fault);
    else membership.break(notice.fault);
  }

  /** There will be no further epoch. */
  end(fault: Fault): void {
    this.ended ??= fault;
    this.next?.reject(this.errorOf(fault));
    this.next = undefined;
  }

  /** `when` says what the task did too early. */
  requireNoPendingCall(when: string): void {
    const { spec, taskId } = this;
    const call = this.membership?.unfinishedCall();
    if (!call) return;
    const message = `${taskId} ${when} while ${spec.name}.${call.operator}, round ${call.round}, was pending: await it`;
    throw new ShoalError('CALL_PENDING', message, { group: spec.name, ...call, taskId });
  }

  /** Makes no more calls, which fail with `refusal`. Rejects with the loss of a send that no call has reported. */
  finish(refusal: Fault): Promise<void> {
    this.leaving ??= this.drain(refusal);
    return this.leaving;
  }

  /** As `finish`, for a task that goes on. */
  async leave(): Promise<void> {
    if (this.leaving) return this.leaving;
    this.requireNoPendingCall('left');
    const fault: Fault = { code: 'STALE_GROUP', message: `${this.taskId} has left this group` };
    this.end(fault);
    try {
      await this.finish(fault);
    } finally {
      // The caller has the outcome, so the task's end does not report it again.
      this.leaving = Promise.resolve();
      if (!this.isDisposed) this.release(fault);
    }
  }

  /** What is still pending never settles, since nobody is there to handle a rejection. */
  dispose(fault: Fault): void {
    if (this.isDisposed) return;
    this.isDisposed = true;
    this.membership?.abandonCalls();
    this.membership?.break(fault);
    this.checkpoints.close();
  }

  waits(tickMs: number): Wait[] {
    const calls = this.membership?.waits(tickMs) ?? [];
    if (!this.next) return calls;
    this.waitedMs += tickMs;
    // The first tick may come at once, so it does not count.
    return this.waitedMs > tickMs ? [...calls, { group: this.spec.id, ms: this.waitedMs - tickMs }] : calls;
  }

  private async drain(refusal: Fault): Promise<void> {
    const { membership } = this;
    this.depart(false);
    membership?.refuseNewCalls(refusal);
    await membership?.drain();
    if (membership?.losses.unreportedSend) throw membership.losses.unreportedSend;
  }

  private release(fault: Fault): void {
    if (this.membership) this.host.observer?.retire(this.membership);
    this.dispose(fault);
    this.host.request({ type: 'left', group: this.spec.id });
    this.onLeft();
  }

  /** Tells the others how far this member got, so that only their later rounds fail. */
  private depart(regrouping: boolean): void {
    const departure = { taskId: this.taskId, regrouping, rounds: this.membership?.rounds() ?? {} };
    this.host.request({ type: 'leave', group: this.spec.id, epoch: this.membership?.epoch ?? 0, departure });
    // The driver tells only the others, but a task can also be the peer of its own channel.
    this.membership?.departed(departure);
  }

  private groupFor(membership: Membership, operators: Operators): Group<Operators> {
    const joiners = (): number => this.joiners;
    const group: Group<Operators> = this.groups.get(membership) ?? {
      name: this.spec.name,
      members: membership.members,
      rank: membership.rank,
      root: membership.roster.root,
      ops: createHandles(membership, operators),
      get joiners(): number {
        return joiners();
      },
      checkpoint: (state, options) => this.checkpoints.checkpoint(membership, state, options),
      restore: (options) => this.checkpoints.restore(membership, options) as Promise<never>,
      split: (key: unknown, operators: Operators, options?: GroupSplitOptions) =>
        this.splits.split(membership, key, operators, options) as Promise<never>,
      leave: () => this.leave(),
      regroup: async (options: CallOptions = {}) => {
        checkCallOptions(options);
        return this.groupFor(await this.waitFor(this.successorOf(membership), options, 'regroup'), operators);
      },
    };
    this.groups.set(membership, group);
    return group;
  }

  /** The same for every call, so a regroup that timed out can be awaited again. */
  private successorOf(membership: Membership): Promise<Membership> {
    return getOrInsert(this.successors, membership, () => this.regroup(membership));
  }

  private async regroup(membership: Membership): Promise<Membership> {
    if (!this.spec.elastic) {
      throw this.errorOf({ code: 'INVALID_ARGUMENT', message: 'only a group declared as elastic can regroup' });
    }
    if (this.leaving) throw this.errorOf(this.ended ?? STALE);
    this.depart(true);
    membership.refuseNewCalls(STALE);
    await membership.drain();
    return this.awaitEpoch();
  }

  private awaitEpoch(): Promise<Membership> {
    if (this.ended) return Promise.reject(this.errorOf(this.ended));
    if (!this.next) {
      this.next = deferred();
      this.waitedMs = 0;
      const progress = this.membership?.progress() ?? [];
      this.host.request({ type: 'join', group: this.spec.id, after: this.membership?.epoch ?? 0, progress });
    }
    return this.next.promise;
  }

  private async waitFor(epoch: Promise<Membership>, options: CallOptions, verb: string): Promise<Membership> {
    const { signal, timeoutMs = this.spec.timeoutMs } = options;
    const describeWait = (): string =>
      [`waiting for the group to ${verb}`, this.host.diagnosis].filter(Boolean).join('\n');
    try {
      return await interruptible(epoch, { signal, timeoutMs }, describeWait);
    } catch (error) {
      // Made again here, for the caller's stack.
      const { code, message, taskId, cause } = error as ShoalError;
      const facts = { group: this.spec.name, taskId: taskId ?? this.taskId, cause };
      throw new ShoalError(code, `${this.spec.name}, in ${this.taskId}: ${message}`, facts);
    }
  }

  private errorOf({ code, message, taskId }: Fault): ShoalError {
    return new ShoalError(code, message, { taskId });
  }
}
