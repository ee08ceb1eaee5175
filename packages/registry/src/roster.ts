import { listNames, ShoalError } from '@shoal/base';
import {
  allOperators,
  type Contact,
  type Departure,
  type Fault,
  findSkips,
  type GroupNotice,
  type GroupRequest,
  hasRoot,
  type LinkLoss,
  type Progress,
  packMembers,
  type Rounds,
  type SplitChoice,
} from '@shoal/task';
import type { Declaration } from './declaration.ts';
import { Healing } from './healing.ts';
import { SeatIndex, type SeatState } from './seat-index.ts';

/** One submission of a task to a group. A task that is submitted again gets a new seat at the same index. */
export interface Seat {
  readonly taskId: string;
  readonly contact: Contact;
  state: SeatState;
  /** The latest epoch that it was a member of, or 0. */
  epoch: number;
  /** It waits for the next epoch. */
  joining: boolean;
  /** While it is joining: how far it got in its last epoch. */
  progress?: readonly Progress[];
  /** It waits in `split` for the other members' choices. */
  choice?: SplitChoice;
  /** It has said that it makes no more calls in its epoch, and whether that was to regroup. */
  left?: 'returned' | 'regrouping';
}

/** A roster as plain data. A member is saved as its index in `seats`, or whole if its seat has been replaced. */
export type RosterState = Pick<
  Roster,
  'declaration' | 'seats' | 'epoch' | 'ended' | 'defaultRoot' | 'fewestRounds' | 'broken' | 'brokenLink' | 'joiners'
> & { readonly members: readonly (number | Seat)[] };

export interface RosterPorts {
  notify(taskId: string, notice: GroupNotice): void;
  nextEpoch(): number;
  changed(group: number): void;
}

/** Who is in one group, and when its epochs begin and end. Messages in, messages out: it has no sockets or clocks. */
export class Roster {
  readonly healing = new Healing(() => this.changed());
  /** In rank order. */
  seats: Seat[] = [];
  /** The members of the current epoch, which is 0 until the group starts. */
  members: Seat[] = [];
  epoch = 0;
  ended: Fault | undefined;
  /** The first member of the first epoch, if an operator needs a root and none was named. */
  defaultRoot: string | undefined;
  /** Per operator, the fewest rounds that a departed member made. */
  fewestRounds: Rounds | undefined;
  broken = false;
  /** Set once a link between two live members of this epoch has broken. */
  brokenLink: Fault | undefined;
  joiners = 0;
  private index = new SeatIndex(this.seats);

  constructor(
    readonly declaration: Declaration,
    private readonly ports: RosterPorts,
  ) {}

  static restore({ members, ...state }: RosterState, ports: RosterPorts): Roster {
    const seatOf = (member: number | Seat): Seat => (typeof member === 'number' ? state.seats[member] : member);
    const roster = Object.assign(new Roster(state.declaration, ports), state, { members: members.map(seatOf) });
    roster.setSeats(state.seats);
    return roster;
  }

  /** Encode it at once: it shares the roster's seats. */
  save(): RosterState {
    const { declaration, seats, epoch, ended, defaultRoot, fewestRounds, broken, brokenLink, joiners } = this;
    const indexes = new Map(seats.map((seat, index) => [seat, index]));
    const members = this.members.map((seat) => indexes.get(seat) ?? seat);
    return { declaration, seats, members, epoch, ended, defaultRoot, fewestRounds, broken, brokenLink, joiners };
  }

  /** Empties a group whose tasks have all ended, so that it fills and starts again. */
  reopen(): void {
    this.setSeats([]);
    Object.assign(this, { members: [], epoch: 0, broken: false, brokenLink: undefined });
    this.changed();
  }

  /** The index in `seats` that a task would get. Throws if it cannot be admitted, and changes nothing. */
  seatIndexFor(taskId: string): number {
    const { size, spec } = this.declaration;
    const refuse = (code: ShoalError['code'], problem: string): ShoalError =>
      new ShoalError(code, `cannot submit ${taskId} to ${spec.name}: ${problem}`, { group: spec.name, taskId });
    if (this.ended) throw refuse('GROUP_ENDED', this.ended.message);
    const count = this.takenCount();
    if (count === size) {
      const taken = this.takenSeats();
      const advice = spec.elastic || taken.every(isLive) ? '' : '. Declare a new group, or make it elastic';
      throw refuse('GROUP_FULL', `it already has its ${size} members, ${listNames(idsOf(taken))}${advice}`);
    }
    if (this.hasSeat(taskId)) throw refuse('DUPLICATE_TASK', 'a task of that id is a member already');
    const missing = this.requiredRoots().filter((root) => root !== taskId && !this.hasSeat(root));
    if (count + 1 + missing.length > size) {
      const members = listNames([...idsOf(this.takenSeats()), taskId]);
      throw refuse(
        'ROOT_MISSING',
        `that leaves no room for its root ${listNames(missing)} beside ${members}. Is the id mistyped?`,
      );
    }
    const own = this.index.indexOf(taskId);
    if (own !== undefined) return own;
    if (count === this.seats.length) return count;
    // After the start a lost task's index is kept for it while there is room.
    if (this.epoch > 0 && this.seats.length < size) return this.seats.length;
    const free = this.seats.findIndex((seat) => !this.isTaken(seat) && !missing.includes(seat.taskId));
    return free >= 0 ? free : this.seats.length;
  }

  admit(taskId: string, contact: Contact, index: number): Seat {
    const seat: Seat = { taskId, contact, state: 'submitted', epoch: 0, joining: false };
    this.index.put(index, seat);
    this.changed();
    return seat;
  }

  running(seat: Seat): void {
    this.index.setState(seat, 'running');
    this.advance();
  }

  request(seat: Seat, request: Exclude<GroupRequest, { type: 'split' | 'left' | 'checkpoints' }>): void {
    this.changed();
    if (request.type === 'join') {
      // A join that crossed with the start of the group is answered already.
      seat.joining = request.after === seat.epoch;
      if (seat.joining) seat.progress = request.progress;
      this.advance();
    } else if (request.type === 'linkLost') {
      this.judgeLink(seat, request);
    } else if (request.type === 'leave') {
      this.leave(seat, request.epoch === this.epoch ? request.departure : { ...request.departure, rounds: {} });
    } else if (request.epoch === this.epoch) {
      this.break(request.fault);
    }
  }

  /** Starts a subgroup, whose tasks are running already. */
  start(members: readonly Seat[]): void {
    this.setSeats(
      members.map(({ taskId, contact }) => ({ taskId, contact, state: 'running', epoch: 0, joining: false })),
    );
    this.advance();
  }

  finished(seat: Seat): void {
    this.index.setState(seat, 'finished');
    this.advance();
  }

  lost(seat: Seat, message: string): void {
    this.index.setState(seat, 'lost');
    const fault: Fault = { code: 'MEMBER_FAILED', message, taskId: seat.taskId };
    if (this.isMember(seat)) this.tellMembers({ type: 'memberFailed', ...this.address(), fault });
    this.advance();
  }

  break(fault: Fault): void {
    if (this.broken || this.epoch === 0) return;
    this.broken = true;
    this.changed();
    this.tellMembers({ type: 'broken', ...this.address(), fault });
  }

  linkBroke(fault: Fault | undefined): void {
    this.brokenLink ??= fault;
    this.changed();
  }

  /** There will be no further epoch. */
  end(message: string): void {
    if (this.ended) return;
    const fault: Fault = { code: 'GROUP_ENDED', message };
    this.ended = fault;
    this.changed();
    const group = this.declaration.spec.id;
    for (const { taskId } of this.seats.filter(isLive)) this.ports.notify(taskId, { type: 'ended', group, fault });
  }

  isMember(seat: Seat): boolean {
    return this.epoch > 0 && seat.epoch === this.epoch;
  }

  livePeer({ epoch, peer }: LinkLoss): Seat | undefined {
    return epoch === this.epoch && isLive(this.members[peer]) ? this.members[peer] : undefined;
  }

  /** What the next epoch waits for: tasks that are late, and a shortage that only a further submission can end. */
  obstacles(): { waitingFor: string[]; shortage?: string } {
    const { min, spec } = this.declaration;
    const taken = this.takenSeats();
    const missing = this.missingRoots(taken);
    const late = taken.filter((seat) => (this.epoch === 0 ? seat.state === 'submitted' : !seat.joining));
    const waitingFor = idsOf(late);
    if (taken.length >= min && missing.length === 0) return { waitingFor };
    const roots = missing.length > 0 ? `, and lacks its root ${listNames(missing)}` : '';
    return { waitingFor, shortage: `${spec.name} has ${taken.length} of the ${min} members that it needs${roots}` };
  }

  /** Always answers: a member with unacknowledged frames on the link cannot finish or regroup before it hears. */
  private judgeLink({ taskId }: Seat, link: LinkLoss): void {
    const { group, epoch, peer, reason } = link;
    const other = this.livePeer(link)?.taskId;
    const message = `the link between ${taskId} and ${other} broke: ${reason}`;
    const fault: Fault | undefined =
      other === undefined ? undefined : { code: 'GROUP_BROKEN', message, taskId: other, linkBroke: true };
    this.linkBroke(fault);
    if (fault) this.break(fault);
    this.ports.notify(taskId, { type: 'linkJudged', group, epoch, peer, fault });
  }

  private leave(seat: Seat, departure: Departure): void {
    // A task that gave up waiting for its regroup may still return, and the next epoch must hear of that.
    if (seat.left === 'returned') return;
    seat.left = departure.regrouping ? 'regrouping' : 'returned';
    if (!this.isMember(seat)) return;
    // For collectives only the member that stopped earliest matters, which saves telling everyone about everyone.
    const { fewestRounds } = this;
    const operators = allOperators(this.declaration.spec);
    const made = (rounds: Rounds, operator: number): number => rounds[operator] ?? 0;
    const matters = operators.some(
      ({ kind }, operator) =>
        kind === 'channel' || !fewestRounds || made(departure.rounds, operator) < fewestRounds[operator],
    );
    if (!matters) return;
    const fewest = (operator: number): number =>
      Math.min(made(departure.rounds, operator), fewestRounds?.[operator] ?? Infinity);
    this.fewestRounds = Object.fromEntries(operators.map((_, operator) => [operator, fewest(operator)]));
    this.tellMembers({ type: 'departed', ...this.address(), departure }, seat);
  }

  private changed(): void {
    this.ports.changed(this.declaration.spec.id);
  }

  private advance(): void {
    this.changed();
    if (this.ended) return;
    if (this.epoch === 0) {
      const allStarted = this.index.counts.submitted === 0;
      if (allStarted && this.takenCount() >= this.declaration.min) this.begin(this.takenSeats());
    } else if (this.declaration.spec.elastic) {
      this.advanceElastic();
    }
  }

  private advanceElastic(): void {
    const { min, spec } = this.declaration;
    const finished = this.members.filter(({ state }) => state === 'finished');
    const live = this.seats.filter(isLive);
    const survivors = this.members.filter(isLive);
    const finishedRoot = finished.find(({ taskId }) => this.requiredRoots().includes(taskId));
    if (finishedRoot) {
      this.end(`its root, ${finishedRoot.taskId}, has finished`);
      return;
    }
    const tooFew = live.length < min || survivors.length === 0;
    if (finished.length > 0 && tooFew) {
      this.end(`${listNames(idsOf(finished))} finished, which leaves too few members to go on`);
      return;
    }
    const allRegrouping = survivors.every(({ joining }) => joining);
    if (allRegrouping && this.begin(live.filter(({ joining }) => joining))) return;
    const count = live.filter((seat) => seat.joining && !this.isMember(seat)).length;
    if (count !== this.joiners) this.tellMembers({ type: 'joiners', group: spec.id, count });
    this.joiners = count;
  }

  /** Begins an epoch, unless that would lack members or roots. Returns whether it did. */
  private begin(members: Seat[]): boolean {
    const { min, spec, root, roots } = this.declaration;
    if (members.length < min || this.missingRoots(members).length > 0) return false;
    const needsDefault = spec.operators.some((operator, index) => hasRoot(operator) && roots[index] === undefined);
    if (needsDefault) this.defaultRoot ??= root ?? members[0].taskId;
    const groupRoot = root ?? this.defaultRoot ?? members[0].taskId;
    const departed = members.filter(({ left }) => left === 'returned');
    const skips = findSkips(
      this.members.map((seat) => ({ taskId: seat.taskId, progress: isLive(seat) ? seat.progress : undefined })),
    );
    this.members = members;
    this.epoch = this.ports.nextEpoch();
    this.fewestRounds = undefined;
    this.broken = false;
    this.brokenLink = undefined;
    this.joiners = 0;
    for (const seat of members) {
      Object.assign(seat, { epoch: this.epoch, joining: false, progress: undefined, choice: undefined });
      if (seat.left === 'regrouping') seat.left = undefined;
    }
    const notice = {
      type: 'epoch',
      ...this.address(),
      members: packMembers(members.map(({ taskId, contact }) => ({ taskId, contact }))),
      ...(spec.origin && { spec }),
      root: groupRoot,
      roots: roots.map((taskId) => taskId ?? groupRoot),
      departures: departed.map(({ taskId }) => ({ taskId, regrouping: false, rounds: {} })),
    } as const;
    for (const { taskId } of members.filter(isLive)) this.ports.notify(taskId, { ...notice, skips: skips.get(taskId) });
    if (spec.elastic && departed.length > 0) this.advanceElastic();
    return true;
  }

  /** Once a fixed group has started, its seats stay taken. An elastic group's are taken while their tasks live. */
  private isTaken(seat: Seat): boolean {
    if (this.epoch === 0) return seat.state !== 'lost';
    return !this.declaration.spec.elastic || isLive(seat);
  }

  private takenSeats(): Seat[] {
    return this.seats.filter((seat) => this.isTaken(seat));
  }

  private takenCount(): number {
    const { submitted, running, lost } = this.index.counts;
    if (this.epoch === 0) return this.seats.length - lost;
    return this.declaration.spec.elastic ? submitted + running : this.seats.length;
  }

  private hasSeat(taskId: string): boolean {
    const seat = this.index.seatOf(taskId);
    return seat !== undefined && this.isTaken(seat);
  }

  private setSeats(seats: Seat[]): void {
    this.seats = seats;
    this.index = new SeatIndex(seats);
  }

  private requiredRoots(): string[] {
    const { root, roots } = this.declaration;
    return [...new Set([root, this.defaultRoot, ...roots])].filter((taskId) => taskId !== undefined);
  }

  private missingRoots(seats: readonly Seat[]): string[] {
    return this.requiredRoots().filter((root) => !seats.some(({ taskId }) => taskId === root));
  }

  private address(): { group: number; epoch: number } {
    return { group: this.declaration.spec.id, epoch: this.epoch };
  }

  private tellMembers(notice: GroupNotice, except?: Seat): void {
    for (const seat of this.members) if (isLive(seat) && seat !== except) this.ports.notify(seat.taskId, notice);
  }
}

export function isLive({ state }: Seat): boolean {
  return state === 'submitted' || state === 'running';
}

function idsOf(seats: readonly Seat[]): string[] {
  return seats.map(({ taskId }) => taskId);
}
