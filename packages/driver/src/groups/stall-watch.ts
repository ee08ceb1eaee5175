import { listNames, ShoalError } from '@shoal/base';
import type { DriverCore } from '../core.ts';
import { type Edge, WaitGraph, type WaitReport } from './wait-graph.ts';

/** A task that has stopped reporting is computing, so what it last said no longer holds. */
const REPORT_LIFE_TICKS = 3;

export function waitReportMs(stallMs: number): number {
  return Math.min(1000, stallMs / 4);
}

/** Turns the tasks' reports of their waits into log lines, and ends the waits that never would. */
export class StallWatch {
  private readonly reports = new Map<string, WaitReport & { readonly tick: number }>();
  private readonly timer: NodeJS.Timeout;
  private readonly tickMs: number;
  private tick = 0;
  /** By task: the places of its waits that are in the log, and 'cycle' if that is too. */
  private readonly logged = new Map<string, Set<string>>();
  private diagnosed = new Map<string, string>();
  private driverWait = { text: '', ms: 0 };

  constructor(private readonly core: DriverCore) {
    this.tickMs = waitReportMs(core.settings.stallMs);
    this.timer = setInterval(() => this.review(), this.tickMs);
  }

  report(taskId: string, { waits, idle }: WaitReport): void {
    if (waits.length > 0) this.reports.set(taskId, { waits, idle, tick: this.tick });
    else this.forget(taskId);
  }

  forget(taskId: string): void {
    this.reports.delete(taskId);
    this.diagnosed.delete(taskId);
    // A wait that has ended is news if it comes back, as a wait to regroup can.
    this.logged.delete(taskId);
  }

  graph(): WaitGraph {
    return new WaitGraph(this.reports, this.core.registry);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private review(): void {
    this.tick++;
    for (const [taskId, { tick }] of this.reports) if (this.tick - tick > REPORT_LIFE_TICKS) this.forget(taskId);
    const graph = this.graph();
    const text = graph.describe();
    this.log(graph, text);
    for (const taskId of this.reports.keys()) {
      if (this.diagnosed.get(taskId) !== text) this.core.tasks.tell(taskId, { type: 'diagnosis', text });
      this.diagnosed.set(taskId, text);
    }
    if (graph.knot.size > 0 && graph.knotMs >= this.core.settings.deadlockMs) {
      for (const taskId of graph.knot) this.core.tasks.tell(taskId, { type: 'deadlock', text: `deadlock:\n${text}` });
    }
    this.endHopelessWaits(graph, text);
    this.logDriverWait();
  }

  /** Each wait is logged once, together with all the others, since one alone rarely explains itself. */
  private log(graph: WaitGraph, text: string): void {
    const { stallMs, logger } = this.core.settings;
    const { knotMs } = graph;
    const isNews = ({ taskId, place, ms }: Edge): boolean => {
      const logged = this.logged.get(taskId);
      const newCycle = graph.knot.has(taskId) && !logged?.has('cycle') && knotMs >= stallMs;
      return newCycle || (ms >= stallMs && !logged?.has(place));
    };
    if (!graph.edges.some(isNews)) return;
    this.logged.clear();
    for (const { taskId, place } of graph.edges) {
      const places = this.logged.get(taskId) ?? new Set(graph.knot.has(taskId) ? ['cycle'] : []);
      this.logged.set(taskId, places.add(place));
    }
    logger.warn(`no progress for ${stallMs / 1000} s:\n${text}`);
  }

  /** Once `main` has returned and every task waits, nothing is left that could fill a group. */
  private endHopelessWaits(graph: WaitGraph, text: string): void {
    const { core } = this;
    if (!core.mainReturned || core.pool.requests > 0 || !core.tasks.ids().every((taskId) => graph.isIdle(taskId)))
      return;
    for (const { group, shortage } of graph.edges) {
      const roster = core.registry.roster(group);
      if (!shortage || !roster) continue;
      if (roster.epoch > 0) roster.end(`main has returned, and ${shortage}`);
      else {
        const message = `main has returned, and the tasks that are left can never finish:\n${text}`;
        core.fail(new ShoalError('JOB_STUCK', message, { group: roster.declaration.spec.name }));
      }
    }
  }

  private logDriverWait(): void {
    const { core, tickMs } = this;
    const taskIds = core.tasks.ids();
    let text = '';
    if (core.mainReturned && taskIds.length > 0) text = `main has returned; the job waits for ${listNames(taskIds)}`;
    else if (core.awaitsIdle && taskIds.length === 0 && core.pool.requests === 0) {
      text = `idle() waits for ${listNames(core.pool.ids())}, which have no task: close them`;
    }
    const before = text === this.driverWait.text ? this.driverWait.ms : 0;
    this.driverWait = { text, ms: before + tickMs };
    const { stallMs, logger } = core.settings;
    if (text && before < stallMs && before + tickMs >= stallMs) logger.warn(text);
  }
}
