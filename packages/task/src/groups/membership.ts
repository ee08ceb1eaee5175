import { type Deferred, deferred, listNames, messageOf, ShoalError } from '@shoal/base';
import type { CheckpointHost } from '../checkpoints/store.ts';
import { ShapeMismatch } from '../collectives/agreement.ts';
import { type StreamMember, Streams } from '../lanes/streams.ts';
import type { Observer } from '../observation/observer.ts';
import { type Layout, layoutOf } from '../topology/layout.ts';
import type { Frame, FrameSink, FrameSource } from '../transport/frame.ts';
import type { Network } from '../transport/network.ts';
import type { Pipe } from '../transport/pipe.ts';
import { type WaitMode, waitModeFor } from '../transport/spin-policy.ts';
import type { Tuning } from '../tuning.ts';
import { allOperators, operatorAt } from './built-in-operators.ts';
import { CallQueue } from './call-queue.ts';
import { Deliveries } from './deliveries.ts';
import { Losses } from './losses.ts';
import type {
  Departure,
  Epoch,
  Fault,
  GroupRequest,
  GroupSpec,
  Progress,
  QueuePlace,
  Rounds,
  Wait,
} from './messages.ts';
import type { Pacer } from './pacer.ts';
import type { QueueOwner } from './queue-owner.ts';
import type { Router } from './router.ts';

/** What the groups of a task need from their evaluator. */
export interface GroupHost {
  readonly network: Network;
  readonly router: Router;
  readonly pacer: Pacer;
  readonly tuning: Tuning;
  readonly checkpoints: CheckpointHost;
  readonly observer?: Observer;
  /** The driver's latest account of why this task waits. */
  diagnosis?: string;
  request(request: GroupRequest): void;
}

/** One task's part in one epoch of a group: its streams, its calls, and what has become of the other members. */
export class Membership implements StreamMember, QueueOwner, FrameSink {
  readonly epoch: number;
  readonly members: readonly string[];
  readonly rank: number;
  readonly size: number;
  readonly windowBytes: number;
  readonly layout: Layout;
  /** With every member where it first ran. A layout decides the order of a reduction, and so its last bits. */
  readonly reducingLayout: Layout;
  readonly waitMode: WaitMode;
  readonly losses: Losses;
  broken = false;
  refusal: Fault | undefined;
  private readonly ranks: ReadonlyMap<string, number>;
  private readonly deliveries = new Deliveries((rank) => this.host.network.pipeTo(this.roster.members[rank].contact));
  private readonly streams: Streams[];
  private readonly queues = new Map<string, CallQueue>();
  /** Everything that has happened to the epoch, to apply to queues that are made later. */
  private readonly events: ((queue: CallQueue) => void)[] = [];
  private draining: Deferred<void> | undefined;

  constructor(
    readonly spec: GroupSpec,
    readonly roster: Epoch,
    taskId: string,
    readonly host: GroupHost,
    previous?: Membership,
  ) {
    const contacts = roster.members.map(({ contact }) => contact);
    this.epoch = roster.epoch;
    this.members = Object.freeze(roster.members.map((member) => member.taskId));
    this.ranks = new Map(this.members.map((member, rank) => [member, rank]));
    this.rank = this.rankOf(taskId) as number;
    this.size = this.members.length;
    this.losses = previous?.losses.carryOver(this.members, roster.skips ?? []) ?? new Losses(this.members);
    this.windowBytes = host.tuning.windowBytes;
    this.layout = layoutOf(contacts, this.rank);
    const homes = contacts.some(({ home }) => home) && contacts.map((contact) => ({ ...contact, ...contact.home }));
    this.reducingLayout = homes ? layoutOf(homes, this.rank) : this.layout;
    const neighbours = contacts.filter(({ machine }) => machine === contacts[this.rank].machine).length;
    this.waitMode = waitModeFor(neighbours, neighbours < this.size);
    this.streams = allOperators(spec).map((_, operator) => new Streams(this, operator));
    for (const departure of roster.departures) this.departed(departure);
    host.router.open(this.epoch, this);
  }

  rankOf(taskId: string): number | undefined {
    return this.ranks.get(taskId);
  }

  rootOf(operator: number): number {
    return this.rankOf(this.roster.roots[operator]) as number;
  }

  pipeTo(rank: number): Pipe {
    return this.deliveries.pipeTo(rank);
  }

  frame(frame: Frame, stable: boolean, source?: FrameSource): void {
    const streams = this.streams[frame.operator];
    if (!streams || frame.from >= this.size) throw new ShoalError('BAD_FRAME', 'a frame names no operator or member');
    streams.frame(frame, stable, source);
  }

  queueAt(place: QueuePlace): CallQueue {
    const key = keyOf(place);
    let queue = this.queues.get(key);
    if (!queue) {
      queue = new CallQueue(this, this.streams[place.operator], place);
      this.queues.set(key, queue);
      this.host.observer?.add(queue);
      for (const event of this.events) event(queue);
    }
    return queue;
  }

  departed({ taskId, regrouping, rounds }: Departure): void {
    const rank = this.rankOf(taskId);
    const fault: Fault = regrouping
      ? { code: 'STALE_GROUP', message: `${taskId} has called regroup, so this membership is over`, taskId }
      : { code: 'MEMBER_FINISHED', message: `${taskId} returned without making this call`, taskId };
    this.record((queue) => {
      const { operator, channel } = queue.place;
      if (channel && channel.peer !== rank) return;
      const counterpart = { operator, channel: channel && { peer: this.rank, sending: !channel.sending } };
      queue.failFrom(rounds[keyOf(counterpart)] ?? 0, fault);
    });
  }

  /** Collectives need every member. Channels between the others go on. */
  memberFailed(fault: Fault): void {
    const rank = this.rankOf(fault.taskId as string) as number;
    this.deliveries.judge(rank);
    this.record((queue) => {
      const { channel } = queue.place;
      if (!channel || channel.peer === rank) queue.failFrom(-1, fault);
    });
  }

  /** Only the driver can tell whether the peer has ended or the link has broken. */
  linkLost(evaluatorId: string, reason: string): void {
    for (const [peer, { contact }] of this.roster.members.entries()) {
      if (contact.evaluatorId !== evaluatorId) continue;
      this.host.request({ type: 'linkLost', group: this.spec.id, epoch: this.epoch, peer, reason });
    }
  }

  linkJudged(peer: number, fault: Fault | undefined): void {
    this.deliveries.judge(peer, fault);
  }

  breakForAll(fault: Fault): void {
    if (this.broken) return;
    this.host.request({ type: 'break', group: this.spec.id, epoch: this.epoch, fault });
    this.break(fault);
  }

  break(fault: Fault): void {
    if (this.broken) return;
    this.broken = true;
    if (fault.linkBroke) this.deliveries.linkFault = fault;
    this.host.router.close(this.epoch);
    this.record((queue) => queue.failFrom(-1, fault));
  }

  /** Calls that are under way still finish. */
  refuseNewCalls(fault: Fault): void {
    this.refusal = fault;
  }

  /** A call that stops half way leaves the streams out of step, so the epoch ends for everyone. */
  callFailed({ operator }: QueuePlace, round: number, error: unknown): void {
    if (error instanceof ShoalError && (error.code === 'SHAPE_MISMATCH' || error.code === 'ROOT_MISMATCH')) {
      const { code, message, taskId } = error;
      this.breakForAll({ code, message, taskId, only: { operator, round } });
      return;
    }
    const self = this.members[this.rank];
    const message = `${self} gave up ${operatorAt(this.spec, operator).name}, round ${round}: ${messageOf(error)}`;
    this.breakForAll({ code: 'GROUP_BROKEN', message, taskId: self });
  }

  queueEmptied(): void {
    if (this.draining && [...this.queues.values()].every((queue) => queue.idle)) this.draining.resolve();
  }

  /** Gives an algorithm's failure its code, and task ids in place of ranks. */
  translate(error: unknown): ShoalError {
    if (error instanceof ShoalError) return error;
    if (!(error instanceof ShapeMismatch)) return new ShoalError('GROUP_BROKEN', messageOf(error), { cause: error });
    const shapes = [...error.shapes]
      .map(([shape, ranks]) => ({ shape, ranks: ranks.toSorted((left, right) => left - right) }))
      .sort((left, right) => left.ranks.length - right.ranks.length || right.ranks[0] - left.ranks[0]);
    const [odd, ...rest] = shapes.map(
      ({ shape, ranks }) => `${listNames(ranks.map((rank) => this.members[rank]))} passed ${shape}`,
    );
    return new ShoalError('SHAPE_MISMATCH', `${odd}, but ${listNames(rest)}`, {
      taskId: this.members[shapes[0].ranks[0]],
    });
  }

  describeWait(names: string): string {
    return `waiting for ${names}${this.host.diagnosis ? `\n${this.host.diagnosis}` : ''}`;
  }

  rounds(): Rounds {
    return Object.fromEntries([...this.queues].map(([key, queue]) => [key, queue.issued]));
  }

  /** How far each queue got, once all are idle. */
  progress(): Progress[] {
    const used = [...this.queues.values()].filter(({ resolved }) => resolved > 0);
    return used.map(({ place, resolved }) => ({ ...place, rounds: resolved }));
  }

  /** The first call whose caller has not had its outcome. */
  unfinishedCall(): { operator: string; round: number } | undefined {
    for (const { unfinishedRound, operatorName } of this.queues.values()) {
      if (unfinishedRound !== undefined) return { operator: operatorName, round: unfinishedRound };
    }
    return undefined;
  }

  /** Resolves once all that this member sent, or had to relay, is acknowledged, is among `losses`, or cannot matter. */
  async drain(): Promise<void> {
    if (![...this.queues.values()].every((queue) => queue.idle)) {
      this.draining ??= deferred();
      for (const queue of this.queues.values()) queue.watchParked();
      await this.draining.promise;
    }
    const fault = await Promise.race([this.losses.givenUp, this.deliveries.confirm()]);
    for (const queue of this.queues.values()) queue.checkRoots();
    if (!fault) return;
    const message = `${this.spec.name}, in ${this.members[this.rank]}: what it sent was not acknowledged: ${fault.message}`;
    this.losses.sendLost(new ShoalError(fault.code, message, { group: this.spec.name, taskId: fault.taskId }));
  }

  abandonCalls(): void {
    for (const queue of this.queues.values()) queue.abandon();
  }

  waits(tickMs: number): Wait[] {
    for (const queue of this.queues.values()) queue.checkRoots();
    return [...this.queues.values()].flatMap((queue) => {
      const background = !queue.awaited && !this.draining;
      const stall = queue.stalled(tickMs, background);
      if (!stall) return [];
      const { ms, ...call } = stall;
      return [{ group: this.spec.id, call: { operator: queue.operatorName, ...call }, ms, background }];
    });
  }

  private record(event: (queue: CallQueue) => void): void {
    this.events.push(event);
    for (const queue of this.queues.values()) event(queue);
  }
}

function keyOf({ operator, channel }: QueuePlace): string {
  return channel ? `${operator}${channel.sending ? '>' : '<'}${channel.peer}` : `${operator}`;
}
