import type { CallOptions } from '@shoal/base';
import { listNames, ShoalError } from '@shoal/base';
import { differenceBetween, signaturesOf } from '../operators/signature.ts';
import type { Group, Operators } from '../operators/types.ts';
import { GroupTicket } from './group-ticket.ts';
import type { GroupHost } from './membership.ts';
import type { Fault, GroupNotice, GroupSpec, Wait } from './messages.ts';
import type { Subgroups } from './splits.ts';

/** All the groups of one task. It holds no sockets, so a simulator can drive it as an evaluator does. */
export class TaskGroups implements Subgroups {
  /** By group number. A subgroup's goes when the task leaves it. */
  private readonly byGroup = new Map<number, GroupTicket>();
  private readonly declared: GroupTicket[];

  constructor(
    private readonly taskId: string,
    specs: readonly GroupSpec[],
    private readonly host: GroupHost,
  ) {
    this.declared = specs.map((spec) => this.add(spec));
  }

  get count(): number {
    return this.byGroup.size - this.declared.length;
  }

  private get tickets(): GroupTicket[] {
    return [...this.byGroup.values()];
  }

  async group<O extends Operators>(operators: O, name?: string, options?: CallOptions): Promise<Group<O>> {
    return (await this.ticketFor(operators, name).open(operators, options)) as Group<O>;
  }

  open(subgroup: number, operators: Operators): Promise<Group<Operators>> {
    return (this.byGroup.get(subgroup) as GroupTicket).open(operators);
  }

  decline(subgroup: number): void {
    void this.byGroup.get(subgroup)?.leave();
  }

  notice(notice: GroupNotice): void {
    if (notice.type === 'epoch' && notice.spec) this.add(notice.spec);
    const ticket = this.byGroup.get(notice.group);
    if (ticket) ticket.notice(notice);
    else if (notice.type === 'split' && notice.subgroup !== undefined) this.decline(notice.subgroup);
  }

  linkLost(evaluatorId: string, reason: string): void {
    for (const { membership } of this.tickets) membership?.linkLost(evaluatorId, reason);
  }

  /** The task has returned. Resolves once everything that it sent is acknowledged, and rejects if some was lost. */
  async finish(): Promise<void> {
    const { tickets } = this;
    for (const ticket of tickets) ticket.requireNoPendingCall('returned');
    await Promise.all(tickets.map((ticket) => ticket.finish(this.endOfTask())));
  }

  /** Rejects the waits for a group to start or regroup, now and later. */
  stopWaiting(fault: Fault): void {
    for (const ticket of this.tickets) ticket.end(fault);
  }

  /** Rejects every wait and call, now and later. */
  fail(fault: Fault): void {
    this.stopWaiting(fault);
    for (const { membership } of this.tickets) {
      membership?.break(fault);
      membership?.losses.giveUp();
    }
  }

  /** The task is over. */
  dispose(): void {
    for (const ticket of this.tickets) ticket.dispose(this.endOfTask());
  }

  waits(tickMs: number): Wait[] {
    return this.tickets.flatMap((ticket) => ticket.waits(tickMs));
  }

  private add(spec: GroupSpec): GroupTicket {
    const ticket = new GroupTicket(
      spec,
      this.taskId,
      this.host,
      this,
      () => spec.origin && this.byGroup.delete(spec.id),
    );
    this.byGroup.set(spec.id, ticket);
    return ticket;
  }

  private endOfTask(): Fault {
    return { code: 'STALE_GROUP', message: `${this.taskId} has ended, and its groups with it` };
  }

  private ticketFor(operators: Operators, name: string | undefined): GroupTicket {
    const { taskId } = this;
    const given = signaturesOf(operators);
    const named = this.declared.filter(({ spec }) => name === undefined || spec.name === name);
    const differences = named.map(({ spec }) => differenceBetween(spec.operators, given));
    const matching = named.filter((_, index) => differences[index] === undefined);
    const namesOf = (tickets: GroupTicket[]): string => listNames(tickets.map(({ spec }) => spec.name));
    if (matching.length === 1) return matching[0];
    if (matching.length > 1) {
      const message = `these operators match ${namesOf(matching)}: pass the group's name to task.group()`;
      throw new ShoalError('GROUP_AMBIGUOUS', message, { taskId });
    }
    let problem = named.map(({ spec }, index) => `in ${spec.name}, ${differences[index]}`).join('; ');
    if (this.declared.length === 0) problem = 'it was submitted without any groups';
    else if (named.length === 0) problem = `it is in ${namesOf(this.declared)}, not in "${name}"`;
    throw new ShoalError('OPERATOR_MISMATCH', `no group of ${taskId} matches: ${problem}`, { taskId, group: name });
  }
}
