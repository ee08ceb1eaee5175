import { freemem, hostname, totalmem } from 'node:os';
import { ShoalError } from '@shoal/base';
import { excerpt, type HostStatus, type JobSnapshot, phaseOf } from '@shoal/status';
import {
  type DashboardSource,
  type JobAction,
  type JobEntry,
  type LogEntry,
  type LogSlice,
  type Overview,
  SHOWN_LINE_LENGTH,
  type WorkerView,
} from './views.ts';

const KEPT_RUNS = 10;
const KEPT_LINES = 10_000;

/** One run of the job, from its start or from a Restart. Whoever runs it keeps `snapshot` up to date. */
export class LocalRun {
  snapshot: JobSnapshot = { state: 'running', startedAt: Date.now() };
  private readonly lines: LogEntry[] = [];
  private droppedLines = 0;

  constructor(readonly id: string) {}

  log(source: string, line: string): void {
    const { text, omitted } = excerpt(line, SHOWN_LINE_LENGTH);
    // A slice would keep the whole of a long line in memory.
    this.lines.push({ time: Date.now(), source, text: omitted > 0 ? structuredClone(text) : text, omitted });
    if (this.lines.length >= 2 * KEPT_LINES) this.droppedLines += this.lines.splice(0, KEPT_LINES).length;
  }

  readLog(cursor = '0'): LogSlice {
    const { lines, droppedLines } = this;
    const start = Number(cursor) - droppedLines;
    const next = String(droppedLines + lines.length);
    return { lines: lines.slice(Math.max(0, start)), cursor: next, atEnd: true, dropped: start < 0 };
  }
}

/** The runs of one `shoal run --ui`. Only the latest can be killed or restarted. */
export class LocalSource implements DashboardSource {
  /** The latest first. */
  private runs: LocalRun[] = [];
  private lastNumber = 0;

  /** `perform` resolves once the run has ended and, for a restart, the next has been added. */
  constructor(
    private readonly name: string,
    private readonly perform: (action: JobAction) => Promise<void>,
  ) {}

  addRun(): LocalRun {
    const run = new LocalRun(`run-${++this.lastNumber}`);
    this.runs = [run, ...this.runs].slice(0, KEPT_RUNS);
    return run;
  }

  async overview(): Promise<Overview> {
    const workers = this.runs[0]?.snapshot.status?.hosts.map(toWorker) ?? [];
    return { workers, lostWorkers: [], jobs: this.runs.map((run) => this.toEntry(run)) };
  }

  async snapshot(id: string): Promise<JobSnapshot> {
    return this.find(id).snapshot;
  }

  async log(id: string, cursor: string | undefined): Promise<LogSlice> {
    return this.find(id).readLog(cursor);
  }

  async act(id: string, action: JobAction): Promise<string> {
    if (this.find(id) !== this.runs[0]) throw new ShoalError('INVALID_ARGUMENT', `${id} has been restarted already`);
    await this.perform(action);
    return this.runs[0].id;
  }

  private find(id: string): LocalRun {
    const run = this.runs.find((other) => other.id === id);
    if (!run) throw new ShoalError('NOT_FOUND', `there is no job ${id}`);
    return run;
  }

  private toEntry(run: LocalRun): JobEntry {
    const { state, startedAt, endedAt } = run.snapshot;
    const actions: JobAction[] = run === this.runs[0] ? ['restart'] : [];
    if (endedAt === undefined) actions.push('kill');
    const phase = phaseOf(run.snapshot);
    return { id: run.id, name: this.name, snapshot: { state, startedAt, endedAt }, phase, actions };
  }
}

function toWorker({ name, location, evaluators, busy }: HostStatus): WorkerView {
  const tasks = { label: 'Busy evaluators', used: busy, capacity: evaluators, unit: 'count' } as const;
  const memory = { label: 'Host memory', used: totalmem() - freemem(), capacity: totalmem(), unit: 'bytes' } as const;
  return { id: `${location} ${name}`, name, location, use: name === hostname() ? [tasks, memory] : [tasks] };
}
