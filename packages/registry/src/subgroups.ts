import { getOrInsert } from '@shoal/base';
import { differenceBetween, type Fault, type GroupSpec, type SplitChoice } from '@shoal/task';
import type { Declaration } from './declaration.ts';
import { isLive, type Roster, type Seat } from './roster.ts';

/** The members that passed one key, by their ranks in the parent, in their new order. */
export interface Subgroup {
  readonly key: string | number;
  readonly ranks: number[];
}

/** Notes a member's choice on its seat. Returns every member's, by rank, once this was the last. */
export function collectChoice({ members }: Roster, seat: Seat, choice: SplitChoice): SplitChoice[] | undefined {
  seat.choice = choice;
  if (!members.every((member) => member.choice && isLive(member))) return undefined;
  const choices = members.map((member) => member.choice as SplitChoice);
  for (const member of members) member.choice = undefined;
  return choices;
}

/** `choices` are by rank. */
export function subgroupsOf(choices: readonly SplitChoice[]): Subgroup[] {
  const byKey = new Map<string | number, number[]>();
  for (const [rank, { key }] of choices.entries()) if (key !== undefined) getOrInsert(byKey, key, () => []).push(rank);
  return Array.from(byKey, ([key, ranks]) => ({
    key,
    ranks: ranks.sort((left, right) => choices[left].order - choices[right].order),
  }));
}

/** Members with one key must pass the same operators. */
export function findMismatch(
  { key, ranks }: Subgroup,
  choices: readonly SplitChoice[],
  taskIds: readonly string[],
): Fault | undefined {
  const [first] = ranks;
  for (const rank of ranks) {
    const difference = differenceBetween(choices[first].operators, choices[rank].operators);
    const message = `${taskIds[rank]} passed other operators than ${taskIds[first]} for the key ${JSON.stringify(key)}: ${difference}`;
    if (difference) return { code: 'OPERATOR_MISMATCH', message, taskId: taskIds[rank] };
  }
  return undefined;
}

/** The name holds the round, since one key can come up in many. */
export function declareSubgroup(
  id: number,
  parent: GroupSpec,
  round: number,
  { key, ranks }: Subgroup,
  { operators }: SplitChoice,
): Declaration {
  const looksLikeNumber = typeof key === 'string' && !Number.isNaN(Number(key));
  const origin = {
    parent: parent.id,
    top: parent.origin?.top ?? parent.id,
    retries: parent.origin?.retries ?? parent.retries,
  };
  const spec = {
    id,
    name: `${parent.name}/${round}:${looksLikeNumber ? JSON.stringify(key) : key}`,
    operators,
    elastic: false,
    timeoutMs: parent.timeoutMs,
    origin,
  };
  return { spec, size: ranks.length, min: ranks.length, roots: operators.map(() => undefined) };
}
