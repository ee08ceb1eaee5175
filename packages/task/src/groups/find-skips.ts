import type { Progress, Skip } from './messages.ts';

export interface EndedMember {
  readonly taskId: string;
  /** Undefined unless it goes on into the next epoch. */
  readonly progress: readonly Progress[] | undefined;
}

/** By task id: the rounds of an ended epoch that resolved for one survivor and were never finished by another. */
export function findSkips(members: readonly EndedMember[]): Map<string, Skip[]> {
  const finished = new Map<string, number>();
  const furthest = new Map<number, { from: string; rounds: number }>();
  for (const [rank, { taskId, progress = [] }] of members.entries()) {
    for (const { operator, channel, rounds } of progress) {
      if (!channel?.sending) finished.set(`${rank} ${operator} ${channel?.peer}`, rounds);
      if (!channel && rounds > (furthest.get(operator)?.rounds ?? 0)) furthest.set(operator, { from: taskId, rounds });
    }
  }

  const skips = new Map(members.flatMap(({ taskId, progress }) => (progress ? [[taskId, [] as Skip[]]] : [])));
  const compare = (rank: number, operator: number, from: string, rounds: number, peer?: number): void => {
    const count = rounds - (finished.get(`${rank} ${operator} ${peer}`) ?? 0);
    const to = members[rank].taskId;
    if (count > 0) skips.get(to)?.push({ operator, from, to, count, inChannel: peer !== undefined });
  };
  for (const [rank, { taskId, progress = [] }] of members.entries()) {
    for (const [operator, { from, rounds }] of furthest) compare(rank, operator, from, rounds);
    for (const { operator, channel, rounds } of progress) {
      if (channel?.sending) compare(channel.peer, operator, taskId, rounds, rank);
    }
  }
  return skips;
}
