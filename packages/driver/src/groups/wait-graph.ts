import { listNames } from '@shoal/base';
import type { Wait } from '@shoal/task';
import type { Registry } from './registry.ts';

export interface WaitReport {
  readonly waits: readonly Wait[];
  /** The task's thread did next to nothing else meanwhile. */
  readonly idle: boolean;
}

/** One thing that one task waits for. */
export interface Edge {
  readonly taskId: string;
  readonly group: number;
  /** Such as "in Group1.loss, round 3". */
  readonly place: string;
  readonly operator?: string;
  readonly waitingFor: readonly string[];
  /** Set when only a further submission can end the wait. */
  readonly shortage?: string;
  readonly ms: number;
}

const MAX_LINES = 20;

/** Who waits for whom, at one moment. */
export class WaitGraph {
  readonly edges: Edge[] = [];
  /** Idle tasks that wait only for each other. */
  readonly knot: ReadonlySet<string>;

  constructor(
    private readonly reports: ReadonlyMap<string, WaitReport>,
    registry: Registry,
  ) {
    for (const [taskId, { waits }] of reports) {
      for (const { group, call, ms } of waits) {
        const roster = registry.roster(group);
        if (!roster) continue;
        const { name } = roster.declaration.spec;
        const what = call
          ? { place: `in ${name}.${call.operator}, round ${call.round}`, waitingFor: call.waitingFor }
          : { place: `for ${name} to ${roster.epoch === 0 ? 'start' : 'regroup'}`, ...roster.obstacles() };
        this.edges.push({ taskId, group, ms, operator: call?.operator, ...what });
      }
    }
    this.knot = this.findKnot();
  }

  /** Whether the task waits in a group and does nothing else. */
  isIdle(taskId: string): boolean {
    return this.isHeldUp(taskId) && this.reports.get(taskId)?.idle === true;
  }

  /** How long all the tasks of the knot have been waiting. */
  get knotMs(): number {
    return this.edges.reduce(
      (least, { taskId, ms }) => (this.knot.has(taskId) ? Math.min(least, ms) : least),
      Infinity,
    );
  }

  describe(): string {
    const waitersByWait = new Map<string, string[]>();
    for (const { taskId, place, waitingFor, shortage } of this.edges) {
      const wait = `${waitingFor.length > 0 ? `for ${listNames(waitingFor)} ` : ''}${place}${shortage ? `: ${shortage}` : ''}`;
      const waiters = waitersByWait.get(wait) ?? [];
      waiters.push(taskId);
      waitersByWait.set(wait, waiters);
    }
    const waits = [...waitersByWait].map(
      ([wait, ids]) => `${listNames(ids)} ${ids.length > 1 ? 'wait' : 'waits'} ${wait}`,
    );
    const lines =
      waits.length > MAX_LINES ? [...waits.slice(0, MAX_LINES), `(${waits.length - MAX_LINES} more)`] : waits;
    const busy = [...new Set(this.edges.flatMap(({ waitingFor }) => waitingFor))].filter((id) => !this.isHeldUp(id));
    if (busy.length > 0) lines.push(`not in any call, so computing or awaiting something else: ${listNames(busy)}`);
    if (this.knot.size > 0) lines.push(`cycle: ${this.findCycle().join(' -> ')}`);
    return lines.map((line) => `  ${line}`).join('\n');
  }

  private isHeldUp(taskId: string): boolean {
    return this.reports.get(taskId)?.waits.some(({ background }) => !background) ?? false;
  }

  /** Whoever waits for something outside the set may yet go on, and so may whoever waits for them. */
  private findKnot(): Set<string> {
    const knot = new Set(this.edges.map(({ taskId }) => taskId).filter((taskId) => this.isIdle(taskId)));
    for (let size = -1; size !== knot.size; ) {
      size = knot.size;
      for (const { taskId, waitingFor, shortage } of this.edges) {
        if (shortage || waitingFor.length === 0 || waitingFor.some((other) => !knot.has(other))) knot.delete(taskId);
      }
    }
    return knot;
  }

  private findCycle(): string[] {
    const next = new Map(this.edges.map(({ taskId, waitingFor }) => [taskId, waitingFor[0]]));
    const path: string[] = [];
    let [current] = [...this.knot].sort();
    while (!path.includes(current)) {
      path.push(current);
      current = next.get(current) as string;
    }
    return [...path.slice(path.indexOf(current)), current];
  }
}
