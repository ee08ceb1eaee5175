import { getOrInsert, ShoalError } from '@shoal/base';
import {
  builtInNumber,
  type Contact,
  type GroupNotice,
  type GroupRequest,
  type GroupSpec,
  type LinkLoss,
  type Operators,
  type SplitChoice,
} from '@shoal/task';
import { toDeclaration } from './declaration.ts';
import type { HealingState } from './healing.ts';
import { isLive, Roster, type RosterPorts, type RosterState, type Seat } from './roster.ts';
import { collectChoice, declareSubgroup, findMismatch, subgroupsOf } from './subgroups.ts';
import type { DeclaredGroup, GroupOptions } from './types.ts';

/** A group as plain data. A stored format. */
export type GroupState = RosterState & { readonly healing?: HealingState };

export class GroupHandle implements DeclaredGroup {
  constructor(
    readonly registry: Registry,
    readonly id: number,
    readonly name: string,
  ) {}

  remove(): void {
    this.registry.remove(this.id);
  }
}

/** All the groups of a job, and which of them each live task is in. Like a roster, it does no I/O. */
export class Registry {
  private readonly rosters = new Map<number, Roster>();
  /** By declared group, those that were split from it, at any depth. */
  private readonly subgroups = new Map<number, Set<number>>();
  private readonly names = new Set<string>();
  private readonly seatsByTask = new Map<string, Map<Roster, Seat>>();
  /** By name, the groups of an earlier driver that this one has not declared again. */
  private readonly inherited = new Map<string, Roster>();
  private readonly ports: RosterPorts;
  readonly counters = { lastGroup: 0, lastEpoch: 0 };
  /** Hears of every change to a group, and of its removal. */
  onChange: ((group: number) => void) | undefined;

  constructor(
    notify: (taskId: string, notice: GroupNotice) => void,
    private readonly warn: (line: string) => void = (): void => {},
  ) {
    this.ports = {
      notify,
      nextEpoch: () => ++this.counters.lastEpoch,
      changed: (group) => this.onChange?.(group),
    };
  }

  /** Takes over the groups of an earlier driver. */
  restore(counters: Registry['counters'], states: readonly GroupState[]): void {
    Object.assign(this.counters, counters);
    for (const { healing, ...state } of states) {
      const roster = Roster.restore(state, this.ports);
      Object.assign(roster.healing, healing);
      this.add(roster);
      const { name, origin } = roster.declaration.spec;
      if (!origin) this.inherited.set(name, roster);
    }
  }

  /** Encode it at once: it shares the group's own objects. Undefined for a group that was removed. */
  save(group: number): GroupState | undefined {
    const roster = this.rosters.get(group);
    return roster && { ...roster.save(), healing: { ...roster.healing } };
  }

  has(name: string): boolean {
    return this.names.has(name);
  }

  roster(group: number): Roster | undefined {
    return this.rosters.get(group);
  }

  all(): Iterable<Roster> {
    return this.rosters.values();
  }

  /** The groups that a live task is in. */
  rostersOf(taskId: string): Roster[] {
    return [...(this.seatsByTask.get(taskId)?.keys() ?? [])];
  }

  /** Returns the group's number. `retries` is for a spawn that has some. */
  declare(name: string, options: GroupOptions<Operators>, retries?: number): number {
    const earlier = this.inherited.get(name)?.declaration;
    const id = earlier?.spec.id ?? this.counters.lastGroup + 1;
    const declaration = toDeclaration(id, name, options, retries);
    if (earlier && JSON.stringify(earlier) === JSON.stringify(declaration)) {
      this.inherited.delete(name);
      return id;
    }
    if (this.has(name)) {
      const problem = earlier ? 'was declared with other options before the driver restarted' : 'is declared already';
      throw new ShoalError('INVALID_ARGUMENT', `a group named ${name} ${problem}`, { group: name });
    }
    this.counters.lastGroup = id;
    this.add(new Roster(declaration, this.ports));
    this.onChange?.(id);
    return id;
  }

  /** Its subgroups go with it. */
  remove(group: number): void {
    const roster = this.rosters.get(group);
    if (!roster) return;
    const message = 'the driver has removed the group';
    roster.break({ code: 'GROUP_ENDED', message });
    roster.end(message);
    for (const subgroup of this.subgroups.get(group) ?? []) this.remove(subgroup);
    this.drop(roster);
  }

  /** Admits a task to all of `groups`, or throws and admits it to none. */
  admit(taskId: string, contact: Contact, groups: readonly number[]): GroupSpec[] {
    if (groups.length === 0) return [];
    const openings = [...new Set(groups)].map((group) => {
      const roster = this.rosters.get(group);
      if (!roster)
        throw new ShoalError('GROUP_ENDED', `cannot submit ${taskId} to a group that was removed`, { taskId });
      return { roster, index: roster.seatIndexFor(taskId) };
    });
    const seats = new Map<Roster, Seat>();
    for (const { roster, index } of openings) {
      const placed = roster.declaration.spec.retries ? roster.healing.place(index, contact) : contact;
      seats.set(roster, roster.admit(taskId, placed, index));
    }
    this.seatsByTask.set(taskId, seats);
    return openings.map(({ roster }) => roster.declaration.spec);
  }

  running(taskId: string): void {
    for (const [roster, seat] of this.seatsByTask.get(taskId) ?? []) roster.running(seat);
  }

  request(taskId: string, request: GroupRequest): void {
    const roster = this.rosters.get(request.group);
    const seats = this.seatsByTask.get(taskId);
    const seat = roster && seats?.get(roster);
    if (!seat) {
      // The group was removed, so nobody needs what the link held.
      if (request.type !== 'linkLost') return;
      const { group, epoch, peer } = request;
      this.ports.notify(taskId, { type: 'linkJudged', group, epoch, peer });
    } else if (request.type === 'split') {
      if (request.epoch !== roster.epoch || roster.broken) return;
      const choices = collectChoice(roster, seat, request.choice);
      this.onChange?.(request.group);
      if (choices) this.split(roster, request.round, choices);
    } else if (request.type === 'checkpoints') {
      const warning = roster.healing.hear(seat.contact.evaluatorId, request);
      if (warning) this.warn(`${roster.declaration.spec.name}: ${warning}`);
    } else if (request.type === 'left') {
      seats?.delete(roster);
      roster.finished(seat);
      this.dropIfDeserted(roster);
    } else {
      roster.request(seat, request);
      // A spawn looks for its losses in its own group, which the two members may have left.
      const top = request.type === 'linkLost' && roster.declaration.spec.origin?.top;
      if (top) this.rosters.get(top)?.linkBroke(roster.brokenLink);
    }
  }

  finished(taskId: string): void {
    for (const [roster, seat] of this.release(taskId)) {
      roster.finished(seat);
      this.dropIfDeserted(roster);
    }
  }

  /** `message` tells the other members what happened. */
  lost(taskId: string, message: string): void {
    for (const [roster, seat] of this.release(taskId)) {
      roster.lost(seat, message);
      this.dropIfDeserted(roster);
    }
  }

  /** The live tasks that share a group with this one, even one that it has left: they may await its acknowledgement. */
  peersOf(taskId: string): Set<string> {
    const rosters = [...this.all()].filter(({ seats }) => seats.some((seat) => seat.taskId === taskId));
    const peers = new Set(rosters.flatMap(({ members }) => members.filter(isLive).map((seat) => seat.taskId)));
    peers.delete(taskId);
    return peers;
  }

  /** Whether a lost link led to a task that has not ended, as far as the registry knows. */
  leadsToLiveTask(link: LinkLoss): boolean {
    return this.rosters.get(link.group)?.livePeer(link) !== undefined;
  }

  private split(parent: Roster, round: number, choices: readonly SplitChoice[]): void {
    const { members, epoch, declaration } = parent;
    const { spec } = declaration;
    const taskIds = members.map(({ taskId }) => taskId);
    const subgroups = subgroupsOf(choices);
    const mismatch = subgroups.map((subgroup) => findMismatch(subgroup, choices, taskIds)).find(Boolean);
    if (mismatch) {
      parent.break({ ...mismatch, only: { operator: builtInNumber(spec, 'split'), round } });
      return;
    }
    const joined: number[] = [];
    for (const subgroup of subgroups) {
      const id = ++this.counters.lastGroup;
      const roster = new Roster(declareSubgroup(id, spec, round, subgroup, choices[subgroup.ranks[0]]), this.ports);
      roster.start(subgroup.ranks.map((rank) => members[rank]));
      this.add(roster);
      for (const rank of subgroup.ranks) joined[rank] = id;
    }
    for (const [rank, taskId] of taskIds.entries()) {
      this.ports.notify(taskId, { type: 'split', group: spec.id, epoch, subgroup: joined[rank] });
    }
  }

  private add(roster: Roster): void {
    const { id, name, origin } = roster.declaration.spec;
    this.rosters.set(id, roster);
    if (origin) getOrInsert(this.subgroups, origin.top, () => new Set()).add(id);
    else this.names.add(name);
    for (const seat of roster.seats.filter(isLive)) {
      getOrInsert(this.seatsByTask, seat.taskId, () => new Map()).set(roster, seat);
    }
  }

  private drop(roster: Roster): void {
    const { id, name, origin } = roster.declaration.spec;
    if (!this.rosters.delete(id)) return;
    if (origin) {
      this.subgroups.get(origin.top)?.delete(id);
    } else {
      this.names.delete(name);
      this.inherited.delete(name);
      this.subgroups.delete(id);
    }
    this.onChange?.(id);
  }

  /** Nobody can join a subgroup, so it ends with its last member. */
  private dropIfDeserted(roster: Roster): void {
    if (roster.declaration.spec.origin && !roster.seats.some(isLive)) this.drop(roster);
  }

  private release(taskId: string): Iterable<[Roster, Seat]> {
    const seats = this.seatsByTask.get(taskId);
    this.seatsByTask.delete(taskId);
    return seats ?? [];
  }
}
