import { type CallOptions, getOrInsert, ShoalError } from '@shoal/base';
import { type BuiltInName, builtInNumber } from '../groups/built-in-operators.ts';
import type { CallQueue } from '../groups/call-queue.ts';
import type { GroupHost, Membership } from '../groups/membership.ts';
import type { CheckpointReport, GroupSpec } from '../groups/messages.ts';
import { SteppedWork } from '../lanes/stepped-work.ts';
import type { StepLane, Steps } from '../lanes/steps.ts';
import { Routes } from '../topology/routes.ts';
import { COPY, copyPayload, type Payload, toPayload, toValue } from '../values/payload.ts';
import { buddiesOf } from './placement.ts';
import { type Committed, type Participant, restoreStates, saveState } from './protocol.ts';
import { CheckpointStore } from './store.ts';

/** A participant, and the number of the checkpoint that its epoch made or restored last. */
type Numbered = Participant & { number: number };

/** One task's `checkpoint` and `restore` in one group, across its epochs. */
export class Checkpoints {
  private readonly store: CheckpointStore;
  private readonly participants = new WeakMap<Membership, Numbered>();
  /** What the latest call has made or found. */
  private latest: CheckpointReport['latest'];
  private isReported = true;
  private pause: NodeJS.Timeout | undefined;

  constructor(
    private readonly spec: GroupSpec,
    private readonly host: GroupHost,
  ) {
    const create = (): CheckpointStore => new CheckpointStore();
    this.store = spec.retries ? getOrInsert(host.checkpoints.stores, spec.name, create) : create();
  }

  checkpoint(membership: Membership, state: unknown, options: CallOptions | undefined): Promise<void> {
    return queueOf(membership, 'checkpoint').call(options, (lane) => {
      requireUsable(membership, 'restore');
      const own = toPayload(state, undefined, COPY);
      return new SteppedWork(lane, (lane) => ({ steps: this.save(membership, lane, own), finish: (): void => {} }));
    });
  }

  restore(membership: Membership, options: CallOptions | undefined): Promise<unknown> {
    return queueOf(membership, 'restore').call(options, (lane) => {
      requireUsable(membership, 'checkpoint');
      const finish = (state: Payload | undefined): unknown => state && toValue(state, undefined);
      return new SteppedWork(lane, (lane) => ({ steps: this.find(membership, lane), finish }));
    });
  }

  /** The task is over. If it may run again, the driver learns what it has left behind. */
  close(): void {
    clearTimeout(this.pause);
    const held = this.spec.retries ? this.store.holdings() : undefined;
    if (held || !this.isReported)
      this.host.request({ type: 'checkpoints', group: this.spec.id, latest: this.latest, held });
  }

  private *save(membership: Membership, lane: StepLane, own: Payload): Steps<void> {
    const participant = this.participantOf(membership);
    const id = { epoch: membership.epoch, number: participant.number + 1, size: membership.size };
    this.settle(membership, yield* saveState(lane, participant, id, own));
  }

  private *find(membership: Membership, lane: StepLane): Steps<Payload | undefined> {
    const found = yield* restoreStates(lane, this.participantOf(membership));
    this.settle(membership, found);
    return found && copyPayload(this.store.get(found.id, membership.rank) as Payload);
  }

  private settle(membership: Membership, committed: Committed | undefined): void {
    const number = committed?.id.number ?? 0;
    this.participantOf(membership).number = number;
    this.latest = { epoch: membership.epoch, number, bytes: committed?.bytes ?? 0 };
    if (membership.rank !== 0) return;
    this.isReported = false;
    if (!this.pause) this.report();
  }

  private report(): void {
    const { host, latest } = this;
    this.pause = undefined;
    if (this.isReported) return;
    this.isReported = true;
    host.request({ type: 'checkpoints', group: this.spec.id, latest });
    // That there is no checkpoint yet must not hold back the news of the first.
    if (host.checkpoints.reportMs === 0 || latest?.number === 0) return;
    this.pause = setTimeout(() => this.report(), host.checkpoints.reportMs).unref();
  }

  private participantOf(membership: Membership): Numbered {
    return getOrInsert(this.participants, membership, () => {
      const { rank, roster, layout } = membership;
      const buddies = buddiesOf(roster.members.map(({ contact }) => contact));
      const kept = [...buddies.keys()].filter((other) => other === rank || buddies[other] === rank);
      return { store: this.store, routes: new Routes(layout, 0, 'auto', this.host.tuning), buddies, kept, number: 0 };
    });
  }
}

function queueOf(membership: Membership, name: BuiltInName): CallQueue {
  return membership.queueAt({ operator: builtInNumber(membership.spec, name) });
}

function requireUsable(membership: Membership, other: BuiltInName): void {
  if (membership.spec.origin?.retries) {
    const problem = "a subgroup's checkpoints would not outlast a loss: use the group of the spawn itself";
    throw new ShoalError('INVALID_ARGUMENT', problem);
  }
  // Each of the two calls frees states that the other would still need.
  if (!queueOf(membership, other).idle) throw new ShoalError('CALL_PENDING', `a ${other} is pending: await it first`);
}
