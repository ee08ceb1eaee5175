/** A call may name its own root. Frames give it as an offset from the operator's root, so that the default is 0. */
import { ShoalError } from '@shoal/base';
import type { StrayMessage } from '../lanes/stray-message.ts';
import type { QueueOwner } from './queue-owner.ts';

/** -1 if `taskId` is no member's. */
export function rootOffset(membership: QueueOwner, operator: number, taskId: string): number {
  const size = membership.members.length;
  const rank = membership.rankOf(taskId);
  return rank === undefined ? -1 : (rank - membership.rootOf(operator) + size) % size;
}

export function rootAt(membership: QueueOwner, operator: number, offset: number): string {
  const { members } = membership;
  return members[(membership.rootOf(operator) + offset) % members.length];
}

export function explainStray({ from, sent, own }: StrayMessage, membership: QueueOwner, operator: number): ShoalError {
  const sender = membership.members[from];
  const self = membership.members[membership.rank];
  const [theirs, ours] = [sent, own].map(({ root }) => rootAt(membership, operator, root));
  let difference = `${sender} named ${theirs}, and ${self} named ${ours}`;
  if (sent.round < own.round) difference = `${sender} named ${theirs}, and ${self} did not`;
  if (sent.round > own.round) difference = `${self} named ${ours}, and ${sender} did not`;
  const message = `members named different roots in round ${Math.min(sent.round, own.round)}: ${difference}`;
  return new ShoalError('ROOT_MISMATCH', message, { taskId: sender });
}
