import { messageOf, ShoalError } from '@shoal/wire';
import { listNames } from '../arguments.ts';
import { ShapeMismatch } from '../collectives/agreement.ts';
import { type Deferred, deferred } from '../deferred.ts';
import { type Seat, Streams } from '../lanes/streams.ts';
import type { Observer } from '../observation/observer.ts';
import type { Network } from '../pipes/network.ts';
import type { DeferredBytes, FrameHead, FrameSink, Pipe } from '../pipes/pipe.ts';
import { type Layout, layoutOf } from '../topology/layout.ts';
import type { Tuning } from '../tuning.ts';
import { CallQueue, type QueuePlace } from './call-queue.ts';
import type { Departure, Epoch, Fault, GroupRequest, GroupSpec, Rounds, Wait } from './messages.ts';
import type { Pacer } from './pacer.ts';
import type { Router } from './router.ts';

/** What the groups of a task need from their evaluator. */
export interface GroupHost {
  readonly network: Network;
  readonly router: Router;
  readonly pacer: Pacer;
  readonly tuning: Tuning;
  readonly observer?: Observer;
  /** The driver's latest account of why this task waits. */
  diagnosis?: string;
  request(request: GroupRequest): void;
}

/** One task's part in one epoch of a group: its streams, its calls, and what has become of the other members. */
export class Membership implements Seat, FrameSink {
  readonly epoch: number;
  readonly members: readonly string[];
  readonly rank: number;
  readonly size: number;
  readonly windowBytes: number;
  readonly layout: Layout;
  readonly onOneMachine: boolean;
  /** What went wrong in a send after it had resolved. */
  backgroundError: ShoalError | undefined;
  refusal: Fault | undefined;
  private readonly ranks: ReadonlyMap<string, number>;
  private readonly pipes = new Map<number, Pipe>();
  private readonly streams: Streams[];
  private readonly queues = new Map<string, CallQueue>();
  /** Everything that has happened to the epoch, to apply to queues that are made later. */
  private readonly events: ((queue: CallQueue) => void)[] = [];
  private broken = false;
  private draining: Deferred<void> | undefined;

  constructor(
    readonly spec: GroupSpec,
    readonly roster: Epoch,
    taskId: string,
    readonly host: GroupHost,
  ) {
    const contacts = roster.members.map(({ contact }) => contact);
    this.epoch = roster.epoch;
    this.members = Object.freeze(roster.members.map((member) => member.taskId));
    this.ranks = new Map(this.members.map((member, rank) => [member, rank]));
    this.rank = this.rankOf(taskId) as number;
    this.size = this.members.length;
    this.windowBytes = host.tuning.windowBytes;
    this.layout = layoutOf(contacts, this.rank);
    this.onOneMachine = contacts.every(({ machine }) => machine === contacts[0].machine);
    this.streams = spec.operators.map((_, operator) => new Streams(this, operator));
    for (const departure of roster.departures) this.departed(departure);
    host.router.open(this.epoch, this);
  }

  rankOf(taskId: string): number | undefined {
    return this.ranks.get(taskId);
  }

  pipeTo(rank: number): Pipe {
    let pipe = this.pipes.get(rank);
    if (!pipe) {
      pipe = this.host.network.pipeTo(this.roster.members[rank].contact);
      this.pipes.set(rank, pipe);
    }
    return pipe;
  }

  frame(head: FrameHead, bytes: Uint8Array | DeferredBytes, stable: boolean): void {
    const streams = this.streams[head.operator];
    if (!streams || head.from >= this.size) throw new ShoalError('BAD_FRAME', 'a frame names no operator or member');
    streams.frame(head, bytes, stable);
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
    const rank = this.rankOf(fault.taskId as string);
    this.record((queue) => {
      const { channel } = queue.place;
      if (!channel || channel.peer === rank) queue.failFrom(-1, fault);
    });
  }

  break(fault: Fault): void {
    if (this.broken) return;
    this.broken = true;
    this.host.router.close(this.epoch);
    this.record((queue) => queue.failFrom(-1, fault));
  }

  /** Calls that are under way still finish. */
  refuseNewCalls(fault: Fault): void {
    this.refusal = fault;
  }

  /** A call that stops half way leaves the streams out of step, so the epoch ends for everyone. */
  callFailed(queue: CallQueue, round: number, error: ShoalError, unreported?: ShoalError): void {
    if (this.broken) return;
    const self = this.members[this.rank];
    const fault: Fault =
      error.code === 'SHAPE_MISMATCH'
        ? {
            code: error.code,
            message: error.message,
            taskId: error.taskId,
            only: { operator: queue.place.operator, round },
          }
        : {
            code: 'GROUP_BROKEN',
            message: `${self} gave up ${queue.operatorName}, round ${round}: ${error.message}`,
            taskId: self,
          };
    this.backgroundError ??= unreported;
    this.host.request({ type: 'break', group: this.spec.id, epoch: this.epoch, fault });
    this.break(fault);
  }

  callSettled(): void {
    this.host.network.settledCalls++;
    this.host.network.pendingCalls--;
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

  /** The first call whose caller has not had its outcome. */
  unfinishedCall(): { operator: string; round: number } | undefined {
    for (const { unfinishedRound, operatorName } of this.queues.values()) {
      if (unfinishedRound !== undefined) return { operator: operatorName, round: unfinishedRound };
    }
    return undefined;
  }

  /** Resolves once all that this member sent, or had to relay, is with its receivers or can no longer matter. */
  async drain(): Promise<void> {
    if (![...this.queues.values()].every((queue) => queue.idle)) {
      this.draining ??= deferred();
      await this.draining.promise;
    }
    if (!this.broken) await Promise.all([...this.pipes.values()].map((pipe) => pipe.delivered()));
  }

  abandonCalls(): void {
    for (const queue of this.queues.values()) queue.abandon();
  }

  waits(tickMs: number): Wait[] {
    return [...this.queues.values()].flatMap((queue) => {
      const stall = queue.stalled(tickMs);
      if (!stall) return [];
      const { ms, ...call } = stall;
      const background = !queue.awaited && !this.draining;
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
