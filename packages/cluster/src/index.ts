// A job that names `cluster()` is imported by each of its evaluators, so all that is heavy loads on first use.
import { checkOptionNames } from '@shoal/task';
import type { Bundle, BundleOptions } from './bundles/index.ts';
import type { Master } from './master/master.ts';
import type { MasterOptions } from './master/options.ts';
import type { Worker, WorkerOptions } from './worker/worker.ts';

export { type ClientOptions, ClusterClient, type SubmitOptions } from './client/client.ts';
export { type ClusterOptions, cluster } from './client/cluster-runtime.ts';
export { LIMITS } from './limits.ts';
export * from './link/views.ts';
export type { Credentials } from './master/principals.ts';
export type { Point, Series, Tier } from './metrics/index.ts';
export type { Holding, LedgerView, WorkerAccount } from './scheduling/ledger.ts';
export { PriorityScheduler } from './scheduling/priority-scheduler.ts';
export { howManyFit, type Resources } from './scheduling/resources.ts';
export { type Grant, mayUse, type ResourceRequest, type Scheduler } from './scheduling/scheduler.ts';
export type { Bundle, BundleOptions, Master, MasterOptions, Worker, WorkerOptions };

const MASTER_OPTIONS: readonly (keyof MasterOptions)[] = [
  'state',
  'listen',
  'token',
  'credentials',
  'etcd',
  'http',
  'scheduler',
  'metrics',
  'workerTimeoutMs',
  'offerLifetimeMs',
  'unplaceableMs',
  'keepJobsMs',
  'keepJobs',
  'logger',
];
const WORKER_OPTIONS: readonly (keyof WorkerOptions)[] = [
  'master',
  'token',
  'cpus',
  'memoryMb',
  'location',
  'host',
  'directory',
  'workingFolder',
  'masterTimeoutMs',
  'logger',
];

/** A master in this process. Resolves once it listens. */
export async function startMaster(options: MasterOptions): Promise<Master> {
  checkOptionNames(options, MASTER_OPTIONS);
  return (await import('./master/master.ts')).startMaster(options);
}

/** A worker in this process. Resolves once it has registered. */
export async function startWorker(options: WorkerOptions = {}): Promise<Worker> {
  checkOptionNames(options, WORKER_OPTIONS);
  return (await import('./worker/worker.ts')).startWorker(options);
}

/** A job's code as the REST API takes it. */
export async function bundleJob(path: string, options: BundleOptions = {}): Promise<Bundle & { warnings: string[] }> {
  checkOptionNames(options, ['include', 'external', 'alongside']);
  return (await import('./bundles/index.ts')).bundleJob(path, options);
}
