import { getOrInsert, groupBy, listNames } from '@shoal/base';
import { hasRoot, type Wait, type WaitingCall } from '@shoal/task';
import type { Registry } from './registry.ts';
import type { Roster } from './roster.ts';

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

/** A member in `split` waits for the driver, which alone knows whose choice is missing. */
function awaitedIn({ operator, waitingFor }: WaitingCall, { members }: Roster): readonly string[] {
  if (operator !== 'split' || waitingFor.length > 0) return waitingFor;
  return members.flatMap(({ taskId, choice }) => (choice ? [] : taskId));
}

/** Who waits for whom, at one moment. */
export class WaitGraph {
  readonly edges: Edge[] = [];
  /** The deadlocked tasks: idle, and waiting only for each other or for members that have finished. */
  readonly deadlocked: ReadonlySet<string>;
  /** The roots that members named. Undefined is the operator's default, and null one known only to differ. */
  private readonly rootsByRound = new Map<string, Set<string | undefined | null>>();
  private readonly finished = new Set<string>();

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
          ? {
              where: `in ${name}.${call.operator}, round ${call.round}${call.root ? `, with root ${call.root}` : ''}`,
              waitingFor: awaitedIn(call, roster),
            }
          : { where: `for ${name} to ${roster.epoch === 0 ? 'start' : 'regroup'}`, ...roster.obstacles() };
        if (call) this.noteRoot(call, roster);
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
    const busy = [...new Set(this.edges.flatMap(({ waitingFor }) => waitingFor))].filter(
      (id) => !this.isBlocked(id) && !this.finished.has(id),
    );
    if (busy.length > 0) lines.push(`not in any call, so computing or awaiting something else: ${listNames(busy)}`);
    const disputed = [...this.rootsByRound].flatMap(([round, roots]) => (roots.size > 1 ? round : []));
    if (disputed.length > 0) lines.push(`members named different roots in ${listNames(disputed)}`);
    const cycle = this.findCycle();
    if (cycle.length > 0) lines.push(`cycle: ${cycle.join(' -> ')}`);
    return lines.map((line) => `  ${line}`).join('\n');
  }

  /** A member that is past a round has sent all that it will in it. If that is still awaited, it named another root. */
  private noteRoot({ operator, round, root, waitingFor }: WaitingCall, roster: Roster): void {
    const { id, name, operators } = roster.declaration.spec;
    if (!operators.some((signature) => signature.name === operator && hasRoot(signature))) return;
    const roots = getOrInsert(this.rootsByRound, `${name}.${operator}, round ${round}`, () => new Set());
    roots.add(root);
    const isLater = ({ group, call }: Wait): boolean =>
      group === id && call?.operator === operator && call.round > round;
    const awaited = new Set(waitingFor);
    for (const { taskId, state, joining } of roster.members.filter(({ taskId }) => awaited.has(taskId))) {
      if (state === 'finished') this.finished.add(taskId);
      if (state === 'finished' || joining || this.reports.get(taskId)?.waits.some(isLater)) roots.add(null);
    }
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
        if (
          shortage ||
          waitingFor.length === 0 ||
          waitingFor.some((other) => !deadlocked.has(other) && !this.finished.has(other))
        )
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
      if (!this.deadlocked.has(current)) return [];
      path.push(current);
      current = next.get(current) as string;
    }
    return [...path.slice(path.indexOf(current)), current];
  }
}
