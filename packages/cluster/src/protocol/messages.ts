/**
 * Clients, workers and attached drivers make calls, and the master answers them and sends events. A master may be
 * replaced at any time, so every call is idempotent, and is repeated on the next link if it had no reply.
 */
import type { DriverBoot, OfferEvent } from '@shoal/driver';
import type { Exit } from '@shoal/host';
import type { JobSnapshot } from '@shoal/status';
import type { DriverMove } from '@shoal/task';
import type { ErrorRecord } from '@shoal/wire';
import type { Series } from '../metrics/history.ts';
import type { EvaluatorSetup, Method, Params } from './schemas.ts';
import type {
  ClusterOverview,
  JobDetail,
  JobEnd,
  JobSettings,
  JobSummary,
  LogPage,
  MasterSummary,
  WorkerSummary,
} from './views.ts';

/** The first message of a master on a link. A standby then closes it. */
export interface MasterGreeting {
  readonly id: 'leader' | 'standby';
  /** When it began to lead. */
  readonly since?: number;
}

/** A driver or an evaluator. */
export type ProcessKey = readonly [jobId: string, id: string];

/** The calls that answer with a value. */
interface Answers {
  master: MasterSummary;
  workers: WorkerSummary[];
  jobs: JobSummary[];
  overview: ClusterOverview;
  metrics: Series[];
  hasBundle: boolean;
  submit: JobSummary;
  job: JobDetail;
  snapshot: JobSnapshot;
  wait: JobEnd;
  kill: JobSummary;
  restart: JobSummary;
  logs: LogPage;
  getBundle: Uint8Array;
  /** The evaluators that the master takes to be running. */
  subscribe: string[];
}

export type Answer<M extends Method> = M extends keyof Answers ? Answers[M] : undefined;
export type Calls = { [M in Method]: [Params<M>, Answer<M>] };

export type DriverOrder = Omit<DriverBoot, 'supervisor' | 'moduleUrl' | 'bundled'> & { readonly keeperToken: string };

export interface StartOrder {
  readonly type: 'start';
  readonly key: ProcessKey;
  readonly bundle: string;
  readonly env?: JobSettings['env'];
  readonly process: { readonly driver: DriverOrder } | (EvaluatorSetup & { readonly heapMb?: number });
}

export type ToWorker =
  | StartOrder
  | { readonly type: 'kill'; readonly key: ProcessKey }
  | { readonly type: 'redirect'; readonly jobId: string; readonly move: DriverMove }
  /** The job's own `graceMs`, which is not known when its driver is started. */
  | { readonly type: 'grace'; readonly jobId: string; readonly graceMs: number }
  /** Gives the job's evaluators notice, and kills them after its grace time. */
  | { readonly type: 'evict'; readonly jobId: string }
  | { readonly type: 'jobEnded'; readonly jobId: string };

export type ToSubscriber =
  /** Sent again on each new subscription until it is acknowledged. */
  | { readonly type: 'exit'; readonly evaluatorId: string; readonly exit: Exit }
  | { readonly type: 'offer'; readonly event: OfferEvent }
  /** Whether to publish the job's status. */
  | { readonly type: 'watch'; readonly on: boolean }
  | { readonly type: 'over'; readonly error: ErrorRecord };

/** The master's end of one link. */
export interface PeerConnection<Event> {
  send(event: Event): void;
  close(): void;
}

/** The identity under which the driver of a submitted job dials. No principal's name has a slash. */
export const JOB_IDENTITY = 'job/';

/** A peer that hears nothing for this long looks for another master, if it knows of any. */
export const FAILOVER_SILENCE_MS = 3000;
export const SILENCE_MS = 10_000;
