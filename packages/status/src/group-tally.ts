import { getOrInsert } from '@shoal/base';
import { isLive, type Roster, type Seat } from '@shoal/registry';
import type { ActivityReport, OperatorActivity, Tuning } from '@shoal/task';
import type { GroupStatus, GroupWait, MemberStatus, OperatorStatus, Traffic } from './job-status.ts';
import { findStraggler, MemberRates } from './member-rates.ts';
import { RouteFinder } from './route-finder.ts';

export const MAX_DRAWN_MEMBERS = 2048;
const MAX_LISTED_OPERATORS = 32;

class OperatorTally {
  rounds = 0;
  bytes = 0;
  /** By rank, in the latest epoch. */
  readonly roundsByRank = new Map<number, number>();
  readonly peers = new Map<number, readonly number[]>();
  private earlierRounds = 0;
  epoch = 0;

  /** Returns by how much `rounds` has grown. */
  add({ rank, epoch, rounds, sentBytes, mainPeers }: OperatorActivity): number {
    this.bytes += sentBytes;
    if (epoch > this.epoch) {
      this.epoch = epoch;
      this.earlierRounds = this.rounds;
      this.roundsByRank.clear();
      this.peers.clear();
    }
    if (epoch < this.epoch) return 0;
    const own = (this.roundsByRank.get(rank) ?? 0) + rounds;
    const growth = Math.max(0, this.earlierRounds + own - this.rounds);
    this.roundsByRank.set(rank, own);
    this.rounds += growth;
    if (mainPeers.length > 0) this.peers.set(rank, mainPeers);
    return growth;
  }
}

export interface SnapshotContext {
  readonly now: number;
  readonly intervalMs: number;
  readonly tuning: Tuning;
  hostOf(evaluatorId: string): string;
}

/** What the members of one group have reported. */
export class GroupTally {
  private readonly operators = new Map<number, OperatorTally>();
  private readonly rates = new Map<string, MemberRates>();
  /** To the roster they are lost, but the driver closed them on purpose. */
  private readonly closed = new WeakSet<Seat>();
  /** A seat outlives its evaluator. */
  private readonly hosts = new WeakMap<Seat, string>();
  private routes: { readonly epoch: number; readonly finder: RouteFinder } | undefined;

  constructor(readonly roster: Roster) {}

  /** Returns what the report adds to the job's totals. */
  add(taskId: string, { ms, waitedMs, operators }: ActivityReport, now: number): Pick<Traffic, 'rounds' | 'bytes'> {
    const own = { rounds: 0, bytes: 0, waitedMs };
    let rounds = 0;
    for (const activity of operators) {
      if (activity.group !== this.roster.declaration.spec.id) continue;
      const tally = getOrInsert(this.operators, activity.operator, () => new OperatorTally());
      rounds += tally.add(activity);
      own.rounds += activity.rounds;
      own.bytes += activity.sentBytes;
    }
    getOrInsert(this.rates, taskId, () => new MemberRates()).add(now, ms, own);
    return { rounds, bytes: own.bytes };
  }

  forget(taskId: string, closed: boolean): void {
    this.rates.delete(taskId);
    const seat = closed && this.roster.seats.find((other) => other.taskId === taskId);
    if (seat && this.roster.isMember(seat)) this.closed.add(seat);
  }

  get state(): GroupStatus['state'] {
    const { epoch, seats, members, broken, ended, declaration } = this.roster;
    const filled = seats.filter(({ state }) => state !== 'lost').length >= declaration.min;
    if (epoch === 0 && ended) return 'finished';
    if (epoch === 0) return filled ? 'starting' : 'filling';
    if (members.some((seat) => this.stateOf(seat) === 'lost')) return 'broken';
    // Removing a group both breaks and ends it.
    if (!seats.some(isLive) || (broken && ended)) {
      return members.some((seat) => this.closed.has(seat)) ? 'stopped' : 'finished';
    }
    return broken ? 'broken' : 'running';
  }

  describe(context: SnapshotContext, wait: GroupWait | undefined): GroupStatus {
    const { roster, state } = this;
    const { spec, size } = roster.declaration;
    const { checkpoint, recoveries, loss } = this.roster.healing;
    const mayGoOn = roster.seats.some(isLive) || spec.elastic || loss !== undefined;
    const fresh = new Map([...this.rates].filter(([, rates]) => rates.isFresh(context.now, context.intervalMs)));
    const members = (roster.epoch === 0 ? roster.seats : roster.members).map((seat): MemberStatus => {
      const { taskId } = seat;
      const { evaluatorId, machine } = seat.contact;
      const host = context.hostOf(evaluatorId) || this.hosts.get(seat) || machine;
      this.hosts.set(seat, host);
      return { taskId, evaluatorId, host, state: this.stateOf(seat), waitShare: fresh.get(taskId)?.waitShare ?? 0 };
    });
    const drawn = members.length <= MAX_DRAWN_MEMBERS;
    const tallies = [...this.operators.values()];
    const reporting = members.filter(({ taskId }) => this.rates.has(taskId));
    return {
      id: spec.id,
      name: spec.name,
      parent: spec.origin?.parent,
      state,
      deserted: (state === 'broken' && !mayGoOn) || undefined,
      size,
      filled: members.filter((member) => member.state !== 'lost').length,
      members: drawn ? members : [],
      operators: spec.operators
        .slice(0, MAX_LISTED_OPERATORS)
        .map((_, index) => this.describeOperator(index, drawn && roster.epoch > 0 ? context.tuning : undefined)),
      rounds: tallies.reduce((total, { rounds }) => total + rounds, 0),
      bytes: tallies.reduce((total, { bytes }) => total + bytes, 0),
      roundsPerSecond: [...fresh.values()].reduce((most, rates) => Math.max(most, rates.roundsPerSecond), 0),
      bytesPerSecond: [...fresh.values()].reduce((total, rates) => total + rates.bytesPerSecond, 0),
      straggler: state === 'running' && !wait ? findStraggler(reporting)?.taskId : undefined,
      wait,
      checkpoint: checkpoint && { number: checkpoint.number, time: checkpoint.time, bytes: checkpoint.bytes },
      recoveries: recoveries.length > 0 ? recoveries : undefined,
    };
  }

  private stateOf(seat: Seat): MemberStatus['state'] {
    return this.closed.has(seat) ? 'stopped' : seat.state;
  }

  /** With `tuning`, its route too. */
  private describeOperator(index: number, tuning: Tuning | undefined): OperatorStatus {
    const { declaration, members, epoch, defaultRoot } = this.roster;
    const operator = declaration.spec.operators[index];
    const tally = this.operators.get(index);
    const { name, description } = operator;
    const status = { name, description, rounds: tally?.rounds ?? 0, bytes: tally?.bytes ?? 0 };
    if (!tuning) return status;
    if (this.routes?.epoch !== epoch) {
      const contacts = members.map(({ contact }) => contact);
      this.routes = { epoch, finder: new RouteFinder(contacts, tuning) };
    }
    const rootId = declaration.roots[index] ?? declaration.root ?? defaultRoot ?? members[0].taskId;
    const root = members.findIndex(({ taskId }) => taskId === rootId);
    const peers = tally?.epoch === epoch ? tally.peers : new Map();
    return { ...status, route: this.routes.finder.find(operator, root, peers) };
  }
}
