/** What the dashboard's server tells its page. Times are milliseconds since 1970. */
import type { LogPage, LostWorker } from '@shoal/cluster';
import type { Excerpt, JobPhase, JobSnapshot } from '@shoal/status';

/** The page shows this many lines of a log. */
export const SHOWN_LINES = 1000;
/** And this many characters of a line. */
export const SHOWN_LINE_LENGTH = 2000;

/** All that the page shows at one moment. */
export interface View {
  /** By the server's clock, which a browser at the end of a tunnel does not share. */
  readonly time: number;
  readonly overview: Overview;
  /** Absent on the cluster's own page, and if there is no such job. */
  readonly job?: JobView;
  readonly charts?: readonly Chart[];
  /** The command is about to exit. */
  readonly last?: boolean;
}

export interface ViewQuery {
  /** Default: the cluster's own page or, without a cluster, the latest run. */
  readonly job?: string;
  /** From the last view of the same job with the same filter. */
  readonly cursor?: string;
  readonly filter?: string;
  readonly span?: ChartSpan;
}

export interface Overview {
  /** Absent under `shoal run`. */
  readonly master?: { readonly address: string; readonly startedAt: number };
  readonly workers: readonly WorkerView[];
  readonly lostWorkers: readonly LostWorker[];
  /** Live ones first, and then the latest first. */
  readonly jobs: readonly JobEntry[];
  readonly moreJobs?: number;
}

export type Unit = 'count' | 'bytes' | 'count/s' | 'bytes/s';

export interface WorkerView {
  readonly id: string;
  readonly name: string;
  readonly location: string;
  /** Absent while all is well. */
  readonly note?: string;
  readonly use: readonly { readonly label: string; readonly used: number; readonly capacity: number; unit: Unit }[];
}

/** What anyone may know of a job. */
export interface JobEntry {
  readonly id: string;
  readonly name: string;
  readonly owner?: string;
  /** Without its status, result and error. */
  readonly snapshot: JobSnapshot;
  readonly phase: JobPhase;
  readonly actions: readonly JobAction[];
  /** It is another user's. */
  readonly restricted?: boolean;
  /** An earlier master may have a part of its log. */
  readonly logElsewhere?: boolean;
}

/** Unless it is restricted, it has its whole snapshot and its log. */
export interface JobView extends JobEntry {
  readonly log?: LogChunk;
}

export type JobAction = 'kill' | 'restart';

export interface LogEntry extends Excerpt {
  readonly time: number;
  readonly source: string;
}

export interface LogSlice extends Pick<LogPage, 'cursor' | 'atEnd' | 'dropped'> {
  readonly lines: readonly LogEntry[];
}

/** The last lines that pass the filter. */
export interface LogChunk extends LogSlice {
  /** How many lines were read, how many passed the filter, and how many were too long to be searched whole. */
  readonly counts: Readonly<Record<'read' | 'matched' | 'cut', number>>;
}

export interface Chart {
  readonly title: string;
  readonly unit: Unit;
  readonly series: readonly { readonly label: string; readonly points: readonly (readonly [number, number])[] }[];
}

export type ChartSpan = 'recent' | 'history';

/** Where a dashboard gets what it shows: the runs of one command, or a cluster. */
export interface DashboardSource {
  overview(): Promise<Overview>;
  snapshot(id: string): Promise<JobSnapshot>;
  /** From where an earlier slice ended, or from the start. */
  log(id: string, cursor: string | undefined): Promise<LogSlice>;
  charts?(span: ChartSpan): Promise<Chart[]>;
  /** Resolves with the id of the job to look at next. */
  act(id: string, action: JobAction): Promise<string>;
}

export function passesFilter({ source, text }: LogEntry, filter: string): boolean {
  return filter === '' || `${source} ${text}`.toLowerCase().includes(filter.toLowerCase());
}
