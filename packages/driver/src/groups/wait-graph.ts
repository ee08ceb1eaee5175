import { groupBy, listNames } from '@shoal/base';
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
  readonly where: string;
  readonly operator?: string;
  readonly waitingFor: readonly string[];
  /** Set when only a further submission can end the wait. */
  readonly shortage?: string;
  readonly ms: number;
}

const MAX_LINES = 20;

/** How often a waiting task reports its waits. */
export function waitReportMs(stallMs: number): number {
  return Math.min(1000, stallMs / 4);
}

export function describeWait({ waitingFor, where, shortage }: Edge): string {
  return `${waitingFor.length > 0 ? `for ${listNames(waitingFor)} ` : ''}${where}${shortage ? `: ${shortage}` : ''}`;
}

/** Who waits for whom, at one moment. */
export class WaitGraph {
  readonly edges: Edge[] = [];
  /** The deadlocked tasks: idle, and waiting only for each other. */
  readonly deadlocked: ReadonlySet<string>;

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
          ? { where: `in ${name}.${call.operator}, round ${call.round}`, waitingFor: call.waitingFor }
          : { where: `for ${name} to ${roster.epoch === 0 ? 'start' : 'regroup'}`, ...roster.obstacles() };
        this.edges.push({ taskId, group, ms, operator: call?.operator, ...what });
      }
    }
    this.deadlocked = this.findDeadlocked();
  }

  /** Whether the task waits in a group and does nothing else. */
  isIdle(taskId: string): boolean {
    return this.isBlocked(taskId) && this.reports.get(taskId)?.idle === true;
  }

  /** How long all the deadlocked tasks have been waiting. */
  get deadlockedMs(): number {
    return this.edges.reduce(
      (least, { taskId, ms }) => (this.deadlocked.has(taskId) ? Math.min(least, ms) : least),
      Infinity,
    );
  }

  describe(): string {
    const waits = Array.from(groupBy(this.edges, describeWait), ([wait, edges]) => {
      return `${listNames(edges.map(({ taskId }) => taskId))} ${edges.length > 1 ? 'wait' : 'waits'} ${wait}`;
    });
    const lines =
      waits.length > MAX_LINES ? [...waits.slice(0, MAX_LINES), `(${waits.length - MAX_LINES} more)`] : waits;
    const busy = [...new Set(this.edges.flatMap(({ waitingFor }) => waitingFor))].filter((id) => !this.isBlocked(id));
    if (busy.length > 0) lines.push(`not in any call, so computing or awaiting something else: ${listNames(busy)}`);
    if (this.deadlocked.size > 0) lines.push(`cycle: ${this.findCycle().join(' -> ')}`);
    return lines.map((line) => `  ${line}`).join('\n');
  }

  private isBlocked(taskId: string): boolean {
    return this.reports.get(taskId)?.waits.some(({ background }) => !background) ?? false;
  }

  /** Starts from all idle tasks, and removes those that wait for anything outside the set until none does. */
  private findDeadlocked(): Set<string> {
    const deadlocked = new Set(this.edges.map(({ taskId }) => taskId).filter((taskId) => this.isIdle(taskId)));
    for (let size = -1; size !== deadlocked.size; ) {
      size = deadlocked.size;
      for (const { taskId, waitingFor, shortage } of this.edges) {
        if (shortage || waitingFor.length === 0 || waitingFor.some((other) => !deadlocked.has(other)))
          deadlocked.delete(taskId);
      }
    }
    return deadlocked;
  }

  private findCycle(): string[] {
    const next = new Map(this.edges.map(({ taskId, waitingFor }) => [taskId, waitingFor[0]]));
    const path: string[] = [];
    let [current] = [...this.deadlocked].sort();
    while (!path.includes(current)) {
      path.push(current);
      current = next.get(current) as string;
    }
    return [...path.slice(path.indexOf(current)), current];
  }
}
