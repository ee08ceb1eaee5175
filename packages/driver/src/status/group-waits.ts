import { listNames } from '@shoal/base';
import type { Edge, WaitGraph } from '../groups/wait-graph.ts';
import type { GroupWait } from './job-status.ts';

/** Shorter waits are the ordinary run of a job. */
const NOTABLE_WAIT_MS = 2000;

/** By group, the wait that is worth showing, if any. */
export function waitsByGroup({ edges, knot }: WaitGraph, stallMs: number): Map<number, GroupWait> {
  const waiters = new Set(edges.map(({ taskId }) => taskId));
  const byGroup = new Map<number, Edge[]>();
  for (const edge of edges) {
    if (!byGroup.get(edge.group)?.push(edge)) byGroup.set(edge.group, [edge]);
  }
  const waits = new Map<number, GroupWait>();
  for (const [group, own] of byGroup) {
    const longest = own.reduce((left, right) => (right.ms > left.ms ? right : left));
    if (longest.ms < Math.min(NOTABLE_WAIT_MS, stallMs)) continue;
    const waiting = [...new Set(own.map(({ taskId }) => taskId))];
    const awaited = [...new Set(own.flatMap(({ waitingFor }) => waitingFor))];
    const here = new Set(waiting);
    const blockers =
      [
        awaited.filter((taskId) => !waiters.has(taskId)),
        awaited.filter((taskId) => knot.has(taskId)),
        awaited.filter((taskId) => !here.has(taskId)),
      ].find((taskIds) => taskIds.length > 0) ?? [];
    const { place, operator, shortage } = own.find(({ waitingFor }) => waitingFor.includes(blockers[0])) ?? longest;
    const text = `${blockers.length > 0 ? `for ${listNames(blockers)} ` : ''}${place}${shortage ? `: ${shortage}` : ''}`;
    waits.set(group, { ms: longest.ms, stalled: longest.ms >= stallMs, text, operator, waiting, blockers });
  }
  return waits;
}
