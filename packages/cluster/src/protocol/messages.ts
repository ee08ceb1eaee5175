/**
 * Clients, workers and attached drivers make calls, and the master answers them and sends events. A master may be
 * replaced at any time, so every call is idempotent, and is repeated on the next link if it had no reply.
 */
import type { DriverBoot, OfferCommand, OfferEvent, PlacedRequest } from '@shoal/driver';
import type { JobStatus } from '@shoal/driver/status';
import type { Exit } from '@shoal/host';
import type { DriverMove, JobBoot } from '@shoal/task';
import type { ErrorRecord } from '@shoal/wire';
import type { Series, Tier } from '../metrics/history.ts';
import type { WorkerSpec } from '../scheduling/ledger.ts';
import type { JobDetail, JobEnd, JobSettings, JobSummary, LogPage, MasterSummary, WorkerSummary } from './views.ts';

/** The first message of a master on a link. A standby then closes it. */
export interface MasterGreeting {
  readonly id: 'leader' | 'standby';
  /** When it began to lead. */
  readonly since?: number;
}

/** A driver or an evaluator. */
export type ProcessKey = readonly [jobId: string, id: string];

export interface Registration extends WorkerSpec {
  /** The address at which other workers reach this one, or '' if it is on the master's host. */
  readonly address: string;
  readonly leaving: boolean;
  /** All that it has been told to start, until their ends have been reported and answered. */
  readonly processes: readonly ProcessKey[];
  /** Those that it keeps a folder for. */
  readonly jobs: readonly string[];
}

/** A worker sends one at a time, so that a process's last lines always come before its end. */
export interface Report {
  readonly number: number;
  readonly lines: readonly (readonly [jobId: string, source: string, text: string])[];
  readonly exits: readonly (readonly [...ProcessKey, exit: Exit])[];
}

/** In `boot`, a driver's host of '' stands for the master's host. */
export interface EvaluatorSetup {
  readonly boot: JobBoot;
  readonly isolation: 'process' | 'thread';
}

export interface Subscription extends EvaluatorSetup {
  readonly id: string;
  readonly settings: JobSettings;
  /** How long the job outlives its driver's link. */
  readonly failoverMs: number;
  /** Once true, a master that does not know the job must refuse it. */
  readonly subscribedBefore: boolean;
  /** The evaluators that the driver takes to be running. */
  readonly running: readonly string[];
}

type OneJob = { readonly job: string };
type Nothing = Record<string, never>;

/** Each call's parameters and answer. */
export interface Calls {
  master: [Nothing, MasterSummary];
  workers: [Nothing, WorkerSummary[]];
  jobs: [Nothing, JobSummary[]];
  metrics: [{ readonly tier: Tier; readonly prefix?: string }, Series[]];
  hasBundle: [{ readonly id: string }, boolean];
  putBundle: [{ readonly id: string; readonly bytes: Uint8Array }, undefined];
  /** The caller picks the id, which is what makes this safe to repeat. */
  submit: [{ readonly id: string; readonly settings: JobSettings }, JobSummary];
  job: [OneJob, JobDetail];
  /** Undefined for a job that is not live, and until its driver has answered. */
  progress: [OneJob, JobStatus | undefined];
  wait: [OneJob, JobEnd];
  kill: [OneJob, JobSummary];
  restart: [OneJob & { readonly id: string }, JobSummary];
  /** With `follow`, the answer waits until there is something to say. */
  logs: [OneJob & { readonly cursor?: string; readonly follow?: boolean }, LogPage];

  register: [Registration, undefined];
  report: [Report, undefined];
  getBundle: [{ readonly id: string }, Uint8Array];
  leave: [Nothing, undefined];

  /** Answers with the evaluators that the master takes to be running. */
  subscribe: [Subscription, string[]];
  launch: [{ readonly ids: readonly string[]; readonly request: Omit<PlacedRequest, 'count'> }, undefined];
  stop: [{ readonly evaluatorId: string }, undefined];
  acknowledge: [{ readonly evaluatorId: string }, undefined];
  offers: [OfferCommand, undefined];
  publish: [{ readonly status: JobStatus }, undefined];
  unsubscribe: [Nothing, undefined];
}

export type Method = keyof Calls;
export type Params<M extends Method> = Calls[M][0];
export type Answer<M extends Method> = Calls[M][1];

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
  | { readonly type: 'status'; readonly evaluatorId: string; readonly exit: Exit }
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
