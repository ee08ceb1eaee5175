/** All of this is public, as `shoal/cluster`. */
export type { Bundle } from '@shoal/bundle';
export type { BundleOptions } from '@shoal/bundle/job';
export type { JobSnapshot, JobState } from '@shoal/status';
export { bundleJob, startMaster, startWorker } from './api.ts';
export { type ClientOptions, ClusterClient, type SubmitOptions } from './client/client.ts';
export type { ClusterOptions } from './client/cluster-options.ts';
export { cluster } from './client/cluster-runtime.ts';
export { LIMITS } from './limits.ts';
export type { Master } from './master/master.ts';
export type { MasterOptions } from './master/options.ts';
export type { Credentials } from './master/principals.ts';
export type { Point, Series, Tier } from './metrics/history.ts';
export {
  type ClusterOverview,
  DRIVER_SOURCE,
  type JobDetail,
  type JobEnd,
  type JobSettings,
  type JobSummary,
  type LogLine,
  type LogPage,
  type LostWorker,
  MASTER_SOURCE,
  type MasterSummary,
  type Role,
  type WorkerSummary,
} from './protocol/views.ts';
export type { Holding, LedgerView, WorkerAccount } from './scheduling/ledger.ts';
export { PriorityScheduler } from './scheduling/priority-scheduler.ts';
export { howManyFit, type Resources } from './scheduling/resources.ts';
export { type Grant, mayUse, type ResourceRequest, type Scheduler } from './scheduling/scheduler.ts';
export type { Worker, WorkerOptions } from './worker/worker.ts';
