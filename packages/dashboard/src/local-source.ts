import { freemem, hostname, totalmem } from 'node:os';
import { ShoalError } from '@shoal/base';
import type { JobState, LogLine } from '@shoal/cluster';
import type { HostStatus, JobStatus } from '@shoal/driver/status';
import type { Chart, DashboardSource, JobAction, JobReport, LogChunk, Overview, WorkerView } from './views.ts';

const JOB_ID = 'job';
const KEPT_LINES = 2000;
const MAX_LINE_LENGTH = 4000;

/** The one job of `shoal run --ui`. The command tells it what happens. */
export class LocalSource implements DashboardSource {
  status: JobStatus | undefined;
  private startedAt = Date.now();
  private ending: { readonly state: JobState; readonly at: number; readonly error?: string } | undefined;
  private readonly lines: LogLine[] = [];
  private droppedLines = 0;

  constructor(
    private readonly name: string,
    private readonly perform: (action: JobAction) => void,
  ) {}

  log(source: string, text: string): void {
    const shown = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text;
    if (this.lines.push({ time: Date.now(), source, text: shown }) < 2 * KEPT_LINES) return;
    this.droppedLines += this.lines.splice(0, KEPT_LINES).length;
  }

  restarted(): void {
    this.startedAt = Date.now();
    this.status = undefined;
  }

  end(state: JobState, error?: string): void {
    this.ending ??= { state, at: Date.now(), error };
  }

  async overview(): Promise<Overview> {
    const { name, startedAt, ending } = this;
    const actions: JobAction[] = ending ? [] : ['restart', 'kill'];
    return {
      title: 'shoal run',
      isCluster: false,
      workers: this.status?.hosts.map(toWorker) ?? [],
      jobs: [{ id: JOB_ID, name, state: ending?.state ?? 'running', startedAt, endedAt: ending?.at, actions }],
    };
  }

  async job(): Promise<JobReport> {
    return { status: this.status, error: this.ending?.error };
  }

  async logs(_: string, cursor = '0'): Promise<LogChunk> {
    const { lines, droppedLines } = this;
    const start = Math.max(0, Number(cursor) - droppedLines);
    return { lines: lines.slice(start), cursor: String(droppedLines + lines.length) };
  }

  async charts(): Promise<Chart[]> {
    return [];
  }

  async act(id: string, action: JobAction): Promise<string> {
    if (id !== JOB_ID || this.ending) throw new ShoalError('INVALID_ARGUMENT', 'that job is not running');
    this.perform(action);
    return id;
  }
}

function toWorker({ name, location, evaluators, busy }: HostStatus): WorkerView {
  const tasks = { label: 'Busy evaluators', used: busy, capacity: evaluators, unit: 'count' } as const;
  const memory = { label: 'Host memory', used: totalmem() - freemem(), capacity: totalmem(), unit: 'bytes' } as const;
  return { id: `${location} ${name}`, name, location, use: name === hostname() ? [tasks, memory] : [tasks] };
}
