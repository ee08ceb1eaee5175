import { groupBy, listNames } from '@shoal/base';
import { describeWait, type Edge, type WaitGraph } from '@shoal/registry';
import type { GroupWait, WaitPlace } from './job-status.ts';

/** Shorter waits are the ordinary run of a job. */
const NOTABLE_WAIT_MS = 2000;
const MAX_PLACES = 32;

/** By group, the wait that is worth showing, if any. */
export function waitsByGroup({ edges, deadlocked }: WaitGraph, stallMs: number): Map<number, GroupWait> {
  const waiters = new Set(edges.map(({ taskId }) => taskId));
  const waits = new Map<number, GroupWait>();
  for (const [group, own] of groupBy(edges, ({ group }) => group)) {
    const longest = own.reduce((left, right) => (right.ms > left.ms ? right : left));
    if (longest.ms < Math.min(NOTABLE_WAIT_MS, stallMs)) continue;
    const waiting = [...new Set(own.map(({ taskId }) => taskId))];
    const awaited = [...new Set(own.flatMap(({ waitingFor }) => waitingFor))];
    const here = new Set(waiting);
    // The likeliest cause first: tasks that do not wait, then deadlocked ones, then those that wait in other groups.
    const blockers =
      [
        awaited.filter((taskId) => !waiters.has(taskId)),
        awaited.filter((taskId) => deadlocked.has(taskId)),
        awaited.filter((taskId) => !here.has(taskId)),
      ].find((taskIds) => taskIds.length > 0) ?? [];
    const edge = own.find(({ waitingFor }) => waitingFor.includes(blockers[0])) ?? longest;
    const places = [...groupBy([edge, ...own], ({ where }) => where).values()]
      .slice(0, MAX_PLACES)
      .map((inPlace) => describePlace(inPlace, new Set(blockers)));
    const [{ text }] = places;
    const { operator } = edge;
    waits.set(group, { ms: longest.ms, stalled: longest.ms >= stallMs, text, operator, waiting, blockers, places });
  }
  return waits;
}

/** Names the blockers that these waits are for or, if there are none, whoever else they are for. */
function describePlace(edges: readonly Edge[], blockers: ReadonlySet<string>): WaitPlace {
  const here = new Set(edges.map(({ taskId }) => taskId));
  const awaited = [...new Set(edges.flatMap(({ waitingFor }) => waitingFor))];
  const waitingFor =
    [awaited.filter((taskId) => blockers.has(taskId)), awaited.filter((taskId) => !here.has(taskId))].find(
      (taskIds) => taskIds.length > 0,
    ) ?? awaited;
  return {
    who: listNames([...here], 3),
    ms: edges.reduce((most, { ms }) => Math.max(most, ms), 0),
    text: describeWait({ ...edges[0], waitingFor }),
  };
}
