import type { CallOptions } from '@shoal/base';
import { listNames, ShoalError } from '@shoal/base';
import { differenceBetween, signaturesOf } from '../operators/signature.ts';
import type { Group, Operators } from '../operators/types.ts';
import { GroupTicket } from './group-ticket.ts';
import type { GroupHost } from './membership.ts';
import type { Fault, GroupNotice, GroupSpec, Wait } from './messages.ts';

/** All the groups of one task. It holds no sockets, so a simulator can drive it as an evaluator does. */
export class TaskGroups {
  private readonly tickets: GroupTicket[];

  constructor(
    private readonly taskId: string,
    specs: readonly GroupSpec[],
    host: GroupHost,
  ) {
    this.tickets = specs.map((spec) => new GroupTicket(spec, taskId, host));
  }

  async group<O extends Operators>(operators: O, name?: string, options?: CallOptions): Promise<Group<O>> {
    return (await this.ticketFor(operators, name).open(operators, options)) as Group<O>;
  }

  notice(notice: GroupNotice): void {
    this.tickets.find(({ spec }) => spec.id === notice.group)?.notice(notice);
  }

  linkLost(evaluatorId: string, reason: string): void {
    for (const { membership } of this.tickets) membership?.linkLost(evaluatorId, reason);
  }

  /** The task has returned. Resolves once everything that it sent is acknowledged, and rejects if some was lost. */
  async finish(): Promise<void> {
    for (const { membership, spec } of this.tickets) {
      const call = membership?.unfinishedCall();
      if (!call) continue;
      const message = `${this.taskId} returned while ${spec.name}.${call.operator}, round ${call.round}, was pending: await it`;
      throw new ShoalError('CALL_PENDING', message, { group: spec.name, ...call, taskId: this.taskId });
    }
    for (const ticket of this.tickets) {
      ticket.leave(false);
      ticket.membership?.refuseNewCalls(this.endOfTask());
    }
    await Promise.all(this.tickets.map((ticket) => ticket.finish()));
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

  /** The task is over. What it left pending never settles, since nobody is there to handle a rejection. */
  dispose(): void {
    for (const { membership, checkpoints } of this.tickets) {
      membership?.abandonCalls();
      membership?.break(this.endOfTask());
      checkpoints.close();
    }
  }

  waits(tickMs: number): Wait[] {
    return this.tickets.flatMap((ticket) => ticket.waits(tickMs));
  }

  private endOfTask(): Fault {
    return { code: 'STALE_GROUP', message: `${this.taskId} has ended, and its groups with it` };
  }

  private ticketFor(operators: Operators, name: string | undefined): GroupTicket {
    const { taskId } = this;
    const given = signaturesOf(operators);
    const named = this.tickets.filter(({ spec }) => name === undefined || spec.name === name);
    const differences = named.map(({ spec }) => differenceBetween(spec.operators, given));
    const matching = named.filter((_, index) => differences[index] === undefined);
    const namesOf = (tickets: GroupTicket[]): string => listNames(tickets.map(({ spec }) => spec.name));
    if (matching.length === 1) return matching[0];
    if (matching.length > 1) {
      const message = `these operators match ${namesOf(matching)}: pass the group's name to task.group()`;
      throw new ShoalError('GROUP_AMBIGUOUS', message, { taskId });
    }
    let problem = named.map(({ spec }, index) => `in ${spec.name}, ${differences[index]}`).join('; ');
    if (this.tickets.length === 0) problem = 'it was submitted without any groups';
    else if (named.length === 0) problem = `it is in ${namesOf(this.tickets)}, not in "${name}"`;
    throw new ShoalError('OPERATOR_MISMATCH', `no group of ${taskId} matches: ${problem}`, { taskId, group: name });
  }
}
