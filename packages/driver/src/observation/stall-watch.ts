import { getOrInsert, listNames, ShoalError } from '@shoal/base';
import type { Registry } from '@shoal/registry';
import { type Edge, WaitGraph, type WaitReport, waitReportMs } from '@shoal/registry';
import type { InspectedTask } from '../debugging/inspected-task.ts';
import type { EvaluatorPool } from '../evaluators/pool.ts';
import type { JobLifecycle } from '../lifecycle.ts';
import type { Settings } from '../options.ts';
import type { TaskBoard } from '../tasks/task-board.ts';

/** A task that has stopped reporting is computing, so what it last said no longer holds. */
const REPORT_LIFE_TICKS = 3;

/** Turns the tasks' reports of their waits into log lines, and fails the waits that can never end. */
export class StallWatch {
  /** The inspected task is paused, or was within the last `stallMs`, so no wait is a stall. */
  isHeld = false;
  private readonly reports = new Map<string, WaitReport & { readonly tick: number }>();
  private readonly timer: NodeJS.Timeout;
  private readonly tickMs: number;
  private tick = 0;
  private awaitsDebugger = false;
  /** By task: the `where` of each of its waits that is in the log, and 'cycle' if that is too. */
  private readonly logged = new Map<string, Set<string>>();
  private readonly diagnosed = new Map<string, string>();
  private driverWait = { text: '', ms: 0 };

  constructor(
    private readonly settings: Settings,
    private readonly lifecycle: JobLifecycle,
    private readonly registry: Registry,
    private readonly tasks: Pick<TaskBoard, 'ids' | 'tell'>,
    private readonly pool: Pick<EvaluatorPool, 'all' | 'inspected'>,
  ) {
    this.tickMs = waitReportMs(settings.stallMs);
    this.timer = setInterval(
      () => (pool.inspected ? this.reviewAfterPause(pool.inspected) : this.review()),
      this.tickMs,
    );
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
    return new WaitGraph(this.reports, this.registry);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async reviewAfterPause(inspected: InspectedTask): Promise<void> {
    if (this.awaitsDebugger) {
      this.isHeld = true;
      return;
    }
    this.awaitsDebugger = true;
    const unpausedMs = await inspected.unpausedMs();
    this.awaitsDebugger = false;
    this.isHeld = unpausedMs < this.settings.stallMs;
    if (!this.lifecycle.closed) this.review(unpausedMs);
  }

  /** No wait counts for longer than `unpausedMs`. */
  private review(unpausedMs = Number.POSITIVE_INFINITY): void {
    this.tick++;
    for (const [taskId, { tick }] of this.reports) if (this.tick - tick > REPORT_LIFE_TICKS) this.forget(taskId);
    const graph = this.graph();
    const text = graph.describe();
    if (unpausedMs >= this.settings.stallMs) this.log(graph, text);
    for (const taskId of this.reports.keys()) {
      if (this.diagnosed.get(taskId) !== text) this.tasks.tell(taskId, { type: 'diagnosis', text });
      this.diagnosed.set(taskId, text);
    }
    if (Math.min(graph.deadlockedMs, unpausedMs) >= this.settings.deadlockMs) {
      const fault = { code: 'DEADLOCK', message: `deadlock:\n${text}` } as const;
      for (const taskId of graph.deadlocked) this.tasks.tell(taskId, { type: 'failGroups', fault });
    }
    this.failEndlessWaits(graph, text);
    this.logDriverWait();
  }

  /** Each wait is logged once, together with all the others, since one alone rarely explains itself. */
  private log(graph: WaitGraph, text: string): void {
    const { stallMs, logger } = this.settings;
    const { deadlockedMs } = graph;
    const isNews = ({ taskId, where, ms }: Edge): boolean => {
      const logged = this.logged.get(taskId);
      const newCycle = graph.deadlocked.has(taskId) && !logged?.has('cycle') && deadlockedMs >= stallMs;
      return newCycle || (ms >= stallMs && !logged?.has(where));
    };
    if (!graph.edges.some(isNews)) return;
    this.logged.clear();
    for (const { taskId, where } of graph.edges) {
      getOrInsert(this.logged, taskId, () => new Set(graph.deadlocked.has(taskId) ? ['cycle'] : [])).add(where);
    }
    logger.warn(`no progress for ${stallMs / 1000} s:\n${text}`);
  }

  /** Once `main` has returned and every task waits, nothing is left that could fill a group. */
  private failEndlessWaits(graph: WaitGraph, text: string): void {
    if (this.lifecycle.state !== 'draining' || this.lifecycle.held) return;
    if (!this.tasks.ids().every((taskId) => graph.isIdle(taskId))) return;
    for (const { group, shortage } of graph.edges) {
      const roster = this.registry.roster(group);
      if (!shortage || !roster) continue;
      if (roster.epoch > 0) roster.end(`main has returned, and ${shortage}`);
      else {
        const message = `main has returned, and the tasks that are left can never finish:\n${text}`;
        this.lifecycle.fail(new ShoalError('JOB_STUCK', message, { group: roster.declaration.spec.name }));
      }
    }
  }

  private logDriverWait(): void {
    const { lifecycle, tickMs } = this;
    const taskIds = this.tasks.ids();
    let text = '';
    if (taskIds.length > 0) {
      if (lifecycle.state === 'draining') text = `main has returned; the job waits for ${listNames(taskIds)}`;
    } else if (lifecycle.awaitsIdle && !lifecycle.held) {
      text = `idle() waits for ${listNames(this.pool.all().map(({ id }) => id))}, which have no task: close them`;
    }
    const before = text === this.driverWait.text ? this.driverWait.ms : 0;
    this.driverWait = { text, ms: before + tickMs };
    const { stallMs, logger } = this.settings;
    if (text && before < stallMs && before + tickMs >= stallMs) logger.warn(text);
  }
}
