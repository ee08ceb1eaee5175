/** What a master tells its clients. Everything here is plain JSON, and times are milliseconds since 1970. */

import type { NativeCode } from '@shoal/bundle';
import type { JobState } from '@shoal/status';
import type { ErrorRecord } from '@shoal/wire';
import type { WorkerSpec } from '../scheduling/ledger.ts';
import type { Resources } from '../scheduling/resources.ts';

export const ROLES = ['admin', 'user', 'worker'] as const;
/** A 'user' submits and controls its own jobs, a 'worker' joins as one, and an 'admin' may do everything. */
export type Role = (typeof ROLES)[number];

/** A job as `client.jobs` lists it. Times are milliseconds since 1970. */
export interface JobSummary {
  readonly id: string;
  readonly name: string;
  /** Who submitted it. */
  readonly principal: string;
  readonly state: JobState;
  /** Its driver is a process of the user's own, which came by `cluster()`. */
  readonly attached: boolean;
  readonly priority: number;
  readonly submittedAt: number;
  readonly endedAt?: number;
  /** How many drivers have been started. */
  readonly runs: number;
  /** What its processes have reserved. */
  readonly usage: Resources;
  /** What it is waiting for, if a request of its is in the queue. */
  readonly waiting?: string;
  /** It is still live, but has been killed or has its outcome. */
  readonly stopping?: boolean;
}

/** All that a master is told of a job. */
export interface JobSettings {
  /** Unique among live jobs. */
  readonly name: string;
  /** The SHA-256 of its code. */
  readonly bundle: string;
  /** Higher goes first, from -100 to 100. Default 0. */
  readonly priority?: number;
  /** What `driver.args` holds. */
  readonly args?: readonly string[];
  /** Added to the environment of the driver and the evaluators. No query shows the values. */
  readonly env?: Readonly<Record<string, string>>;
  /** Node's flags for every evaluator, after the job's own `execArgv`. */
  readonly nodeFlags?: readonly string[];
  /** The bundle's native code, as `bundleJob` reports it. The job runs only on workers whose platform fits. */
  readonly native?: readonly NativeCode[];
  /** The id of a task that waits for a debugger. */
  readonly inspectTask?: string;
  /** A folder on the driver's host, for a CPU profile of each evaluator. */
  readonly cpuProf?: string;
  /** How often a dead driver is restarted. Default: the job's own option. */
  readonly restarts?: number;
  /** Default: the job's own option. */
  readonly isolation?: 'process' | 'thread';
  /** Leaves data links between hosts unencrypted. */
  readonly plaintext?: boolean;
  /** From a task's signal to its kill. Default: the job's own option. */
  readonly graceMs?: number;
  /** Reserved for each evaluator whose request does not say. Default: 1 cpu and 256 MB. */
  readonly evaluator?: Partial<Resources>;
  /** Reserved for the driver. Default: no cpus and 128 MB. */
  readonly driver?: Partial<Resources>;
}

/** What `client.job` returns. */
export interface JobDetail extends JobSummary {
  readonly settings: JobSettings;
  /** Its driver and its evaluators. */
  readonly processes: readonly ({ readonly id: string; readonly workerId: string } & Resources)[];
  readonly error?: ErrorRecord;
}

/** What `client.wait` returns, however the job ended. */
export interface JobEnd {
  readonly job: JobSummary;
  /** What `shoal run` would print, for a job that succeeded. */
  readonly json?: string;
  readonly error?: ErrorRecord;
}

/** A worker as `client.workers` lists it. `used` is what has been reserved, not what is measured. */
export interface WorkerSummary extends WorkerSpec {
  /** One that is away has lost its link, and has a moment to come back. One that is leaving takes no new work. */
  readonly state: 'active' | 'away' | 'leaving';
  readonly used: Resources;
  readonly processes: number;
  readonly registeredAt: number;
}

/** A worker that went without being stopped, and has not come back. */
export interface LostWorker extends Pick<WorkerSpec, 'id' | 'host'> {
  readonly lostAt: number;
  readonly reason: string;
  /** How many drivers and evaluators went with it. */
  readonly processes: number;
}

/** A whole cluster at one moment. */
export interface ClusterOverview {
  /** Of the master that leads. */
  readonly address: string;
  /** When it began to lead. */
  readonly startedAt: number;
  /** Through etcd, so other masters may have led before it. */
  readonly elected: boolean;
  readonly workers: readonly WorkerSummary[];
  /** The latest 20 of the last day, oldest first. */
  readonly lostWorkers: readonly LostWorker[];
  /** Oldest first. `controllable` says whether the caller may read, kill and restart it. */
  readonly jobs: readonly (JobSummary & { readonly controllable: boolean })[];
}

/** What `client.master` returns. `used` is what has been reserved, not what is measured. */
export interface MasterSummary {
  readonly address: string;
  /** When it began to lead. */
  readonly startedAt: number;
  readonly workers: number;
  readonly liveJobs: number;
  readonly queuedRequests: number;
  readonly capacity: Resources;
  readonly used: Resources;
  /** With its secrets hidden. */
  readonly config: Readonly<Record<string, unknown>>;
}

/** One line of a job's output. Its `time` is in milliseconds since 1970. */
export interface LogLine {
  readonly time: number;
  /** A task's or evaluator's id, 'driver', or 'shoal' for what the master has to say. */
  readonly source: string;
  readonly text: string;
}

/** What `client.logPage` returns. */
export interface LogPage {
  readonly lines: readonly LogLine[];
  /** Where the next page starts. */
  readonly cursor: string;
  /** Lines before these are no longer kept. */
  readonly dropped?: boolean;
  /** No more is there just now. */
  readonly atEnd: boolean;
  /** The job is over, and there will be no more. */
  readonly complete: boolean;
}

/** The `source` of the log lines that a job's driver prints. */
export const DRIVER_SOURCE = 'driver';
/** The `source` of the log lines in which the master speaks of a job. */
export const MASTER_SOURCE = 'shoal';
