/** What the dashboard's server tells its page. Times are milliseconds since 1970. */
import type { JobState, LogPage } from '@shoal/cluster';
import type { JobStatus } from '@shoal/driver/status';

export type Unit = 'count' | 'bytes' | 'count/s' | 'bytes/s';

export interface WorkerView {
  readonly id: string;
  readonly name: string;
  readonly location: string;
  /** Absent while all is well. */
  readonly note?: string;
  readonly use: readonly { readonly label: string; readonly used: number; readonly capacity: number; unit: Unit }[];
}

export interface JobView {
  readonly id: string;
  readonly name: string;
  readonly state: JobState;
  readonly owner?: string;
  readonly startedAt: number;
  readonly endedAt?: number;
  /** What it waits for. */
  readonly note?: string;
  readonly actions: readonly JobAction[];
}

export type JobAction = 'kill' | 'restart';

export interface Overview {
  readonly title: string;
  /** A cluster has charts of its own. */
  readonly isCluster: boolean;
  readonly workers: readonly WorkerView[];
  /** Live ones first, and then the latest first. */
  readonly jobs: readonly JobView[];
}

export interface JobReport {
  readonly status?: JobStatus;
  readonly error?: string;
}

export type LogChunk = Pick<LogPage, 'lines' | 'cursor'>;

export interface Chart {
  readonly title: string;
  readonly unit: Unit;
  readonly series: readonly { readonly label: string; readonly points: readonly (readonly [number, number])[] }[];
}

export type ChartSpan = 'recent' | 'history';

/** Where a dashboard gets what it shows: one job in this process, or a cluster. */
export interface DashboardSource {
  overview(): Promise<Overview>;
  job(id: string): Promise<JobReport>;
  logs(id: string, cursor: string | undefined): Promise<LogChunk>;
  charts(span: ChartSpan): Promise<Chart[]>;
  /** Resolves with the id of the job to look at next. */
  act(id: string, action: JobAction): Promise<string>;
}
