// A job that names `cluster()` is imported by each of its evaluators, so all that is heavy loads on first use.
import { checkOptionNames } from '@shoal/base';
import type { BundledJob, BundleOptions } from '@shoal/bundle/job';
import type { Master } from './master/master.ts';
import type { MasterOptions } from './master/options.ts';
import type { Worker, WorkerOptions } from './worker/worker.ts';

const WORKER_OPTIONS: readonly (keyof WorkerOptions)[] = [
  'master',
  'token',
  'cpus',
  'memoryMb',
  'location',
  'host',
  'ports',
  'directory',
  'workingFolder',
  'masterTimeoutMs',
  'logger',
];

/** A master in this process. Resolves once it listens. */
export async function startMaster(options: MasterOptions): Promise<Master> {
  return (await import('./master/master.ts')).startMaster(options);
}

/** A worker in this process. Resolves once it has registered. */
export async function startWorker(options: WorkerOptions = {}): Promise<Worker> {
  checkOptionNames(options, WORKER_OPTIONS);
  return (await import('./worker/worker.ts')).startWorker(options);
}

/** A job's code as the REST API takes it. */
export async function bundleJob(path: string, options: BundleOptions = {}): Promise<BundledJob> {
  checkOptionNames(options, ['include', 'external', 'alongside', 'platforms']);
  return (await import('@shoal/bundle/job')).bundleJob(path, options);
}
