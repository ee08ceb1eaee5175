import { groupBy, messageOf } from '@shoal/base';
import type { Registry } from '@shoal/registry';
import { isLive, type Roster } from '@shoal/registry';
import type { HostStatus, Incident, JobStatus, StatusListener, Watch } from '@shoal/status';
import { GroupTally, MAX_DRAWN_MEMBERS, RateHistory, waitsByGroup } from '@shoal/status/tallies';
import type { TraceWriter } from '@shoal/status/trace-writer';
import type { ActivityReport, ObservationReport } from '@shoal/task';
import type { EvaluatorHandle } from '../evaluators/evaluator-handle.ts';
import type { EvaluatorPool } from '../evaluators/pool.ts';
import type { JobLifecycle } from '../lifecycle.ts';
import type { Settings } from '../options.ts';
import type { TaskHandle } from '../tasks/task-handle.ts';
import type { StallWatch } from './stall-watch.ts';

const INTERVAL_MS = 500;
/** Larger jobs report less often, so that the driver hears a bounded number of reports a second. */
const MS_PER_EVALUATOR = 4;
/** The first changes to groups are published at once, or a short job would show none. Later ones wait their turn. */
const IMMEDIATE_UPDATES = 24;
const MAX_LISTED_GROUPS = 64;
const MAX_LISTED_LOSSES = 20;
/** Finished groups stay in the status until they, or their members, are more than this. A parent stays with its subgroups. */
const MAX_FINISHED = { groups: 8, members: MAX_DRAWN_MEMBERS };

/** Gathers what evaluators report, and makes the job's status for whoever watches. Unwatched, it asks for nothing. */
export class StatusBoard {
  trace: TraceWriter | undefined;
  private readonly startedAt = performance.now();
  private readonly listeners = new Set<StatusListener>();
  /** In the order in which they were first seen. */
  private readonly tallies = new Map<Roster, GroupTally>();
  private readonly history = new RateHistory();
  private readonly ended = { completed: 0, failed: 0, stopped: 0 };
  private readonly totals = { rounds: 0, bytes: 0 };
  private losses: readonly Incident[] = [];
  private readonly ready = new Set<EvaluatorHandle>();
  private peak = 0;
  private forgottenGroups = 0;
  private observing = false;
  private timer: NodeJS.Timeout | undefined;
  private immediate: NodeJS.Immediate | undefined;
  private immediateUpdates = 0;
  private closed = false;

  constructor(
    private readonly settings: Settings,
    private readonly lifecycle: JobLifecycle,
    private readonly registry: Registry,
    private readonly pool: Pick<EvaluatorPool, 'all' | 'find' | 'size'>,
    private readonly stalls: Pick<StallWatch, 'graph' | 'isHeld'>,
  ) {}

  readonly watch: Watch = (listener) => {
    this.listeners.add(listener);
    if (!this.observing) {
      this.observing = true;
      for (const evaluator of this.pool.all()) if (evaluator.contact) this.observe(evaluator);
    }
    this.schedule(0);
    return () => void this.listeners.delete(listener);
  };

  evaluatorConnected(evaluator: EvaluatorHandle): void {
    this.peak = Math.max(this.peak, this.ready.add(evaluator).size);
    this.observe(evaluator);
  }

  evaluatorEnded(evaluator: EvaluatorHandle): void {
    this.ready.delete(evaluator);
    if (evaluator.phase !== 'allocated') return;
    const number = (this.losses.at(-1)?.number ?? 0) + 1;
    const loss = { number, time: Date.now(), reason: messageOf(evaluator.failure) };
    this.losses = [...this.losses.slice(1 - MAX_LISTED_LOSSES), loss];
  }

  hear(evaluator: EvaluatorHandle, report: ObservationReport): void {
    if (report.type === 'spans') {
      this.addToTrace((trace) => trace.addSpans(evaluator, report));
      evaluator.tell({ type: 'spansWritten', time: this.trace?.now() ?? 0 });
    } else if (evaluator.task) this.count(evaluator.task.id, report);
  }

  /** Call it while the task still has its seats. */
  taskChanged(task: TaskHandle, message?: string): void {
    const { state } = task;
    if (state === 'completed' || state === 'failed') this.ended[state]++;
    else if (state === 'closed') this.ended.stopped++;
    this.addToTrace((trace) => trace.addMark(task, state, message));
    if (!this.observing && !this.trace) return;
    const rosters = this.registry.rostersOf(task.id);
    if (task.ended) for (const roster of rosters) this.tallyOf(roster).forget(task.id, state === 'closed');
    if (rosters.length === 0 || this.immediate || this.immediateUpdates++ >= IMMEDIATE_UPDATES) return;
    this.immediate = setImmediate(() => this.publish());
  }

  /** Sends the final status. Call it once the evaluators are gone. */
  close(): void {
    this.publish(true);
    this.closed = true;
    clearTimeout(this.timer);
  }

  /** Asks a connected evaluator for reports, if anyone wants them. */
  private observe(evaluator: EvaluatorHandle): void {
    if (!this.observing && !this.trace) return;
    evaluator.tell({ type: 'observe', intervalMs: this.intervalMs, traceFrom: this.trace?.now() });
  }

  private addToTrace(add: (trace: TraceWriter) => void): void {
    try {
      if (this.trace) add(this.trace);
    } catch (error) {
      // A job that is closing has its outcome already.
      if (this.lifecycle.closed) this.settings.logger.warn(messageOf(error));
      else this.lifecycle.fail(error);
    }
  }

  private get intervalMs(): number {
    return Math.max(INTERVAL_MS, MS_PER_EVALUATOR * this.pool.size);
  }

  private schedule(delayMs: number): void {
    clearTimeout(this.timer);
    if (this.closed || this.listeners.size === 0) return;
    this.timer = setTimeout(() => {
      this.publish();
      this.schedule(this.intervalMs);
    }, delayMs).unref();
  }

  private publish(final = false): void {
    this.immediate = undefined;
    if (this.closed || this.listeners.size === 0) return;
    const status = this.describe(final);
    for (const listener of this.listeners) listener(status);
  }

  private count(taskId: string, report: ActivityReport): void {
    for (const roster of this.registry.rostersOf(taskId)) {
      const { rounds, bytes } = this.tallyOf(roster).add(taskId, report, performance.now());
      this.totals.rounds += rounds;
      this.totals.bytes += bytes;
    }
  }

  private tallyOf(roster: Roster): GroupTally {
    const known = this.tallies.get(roster);
    if (known) return known;
    const tally = new GroupTally(roster);
    this.tallies.set(roster, tally);
    // Amortised: a sweep visits every tally, so it runs once in that many new groups.
    if (roster.declaration.spec.id % Math.max(MAX_LISTED_GROUPS, this.tallies.size >> 1) === 0) this.dropFinished();
    return tally;
  }

  private dropFinished(): void {
    // The groups that the job's end stops all belong in its final status.
    if (this.lifecycle.closed) return;
    const room = { ...MAX_FINISHED };
    const parents = new Set<number | undefined>();
    for (const roster of [...this.tallies.keys()].reverse()) {
      const { id, origin } = roster.declaration.spec;
      const isSpare = isOver(roster) && !parents.has(id);
      if (isSpare && (room.groups-- <= 0 || room.members <= 0)) {
        this.tallies.delete(roster);
        this.forgottenGroups++;
      } else parents.add(origin?.parent);
      if (isSpare) room.members -= roster.members.length;
    }
  }

  private describe(final: boolean): JobStatus {
    const { pool, registry, stalls, settings } = this;
    for (const roster of registry.all()) if (!isOver(roster)) this.tallyOf(roster);
    this.dropFinished();
    const now = performance.now();
    const waits = stalls.isHeld ? undefined : waitsByGroup(stalls.graph(), settings.stallMs);
    const hostOf = (evaluatorId: string): string => pool.find(evaluatorId)?.host ?? '';
    const context = { now, intervalMs: this.intervalMs, tuning: settings.tuning, hostOf };
    const urgency = ({ roster }: GroupTally): number => (isOver(roster) ? 0 : roster.seats.length > 0 ? 2 : 1);
    const groups = [...this.tallies.values()]
      .sort((left, right) => urgency(right) - urgency(left))
      .slice(0, MAX_LISTED_GROUPS)
      .map((tally) => tally.describe(context, waits?.get(tally.roster.declaration.spec.id)));
    const evaluators = pool.all();
    const hosts = describeHosts(evaluators.filter(({ contact }) => contact));
    const ready = hosts.reduce((total, host) => total + host.evaluators, 0);
    const traffic = {
      ...this.totals,
      roundsPerSecond: groups.reduce((total, group) => total + group.roundsPerSecond, 0),
      bytesPerSecond: groups.reduce((total, group) => total + group.bytesPerSecond, 0),
    };
    this.history.add(Date.now(), traffic);
    return {
      ...traffic,
      elapsedMs: now - this.startedAt,
      final,
      evaluators: { ready, starting: evaluators.length - ready, peak: this.peak },
      tasks: { running: hosts.reduce((total, { busy }) => total + busy, 0), ...this.ended },
      losses: this.losses,
      hosts,
      groups,
      moreGroups: this.tallies.size - groups.length,
      forgottenGroups: this.forgottenGroups,
      history: this.history.points,
    };
  }
}

/** It has started or failed, and no task is left in it. */
function isOver({ epoch, ended, seats }: Roster): boolean {
  return (epoch > 0 || ended !== undefined) && !seats.some(isLive);
}

function describeHosts(evaluators: readonly EvaluatorHandle[]): HostStatus[] {
  return Array.from(groupBy(evaluators, ({ host, location }) => `${location} ${host}`).values(), (onHost) => {
    const [{ host: name, location }] = onHost;
    return { name, location, evaluators: onHost.length, busy: onHost.filter(({ task }) => task).length };
  });
}
