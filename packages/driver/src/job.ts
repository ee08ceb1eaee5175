import { invalid } from '@shoal/base';
import { refuseNestedJob } from '@shoal/task';
import type { CommandOptions, EmbeddedOptions, Job, JobOptions, RunOptions } from './options.ts';
import type { Driver, StartedDriver } from './types.ts';

/** `shoal run job.ts` runs the module's default export. */
export function defineJob<R>(main: (driver: Driver) => Promise<R>, options: JobOptions = {}): Job<R> {
  if (typeof main !== 'function') throw invalid('main', 'a function of the driver', main);
  return Object.freeze({ main, options });
}

// Every evaluator imports the job's module, so the driver's code is loaded only when a driver is wanted.

/** Resolves with what `main` returned, once its tasks have ended and its evaluators are gone. */
export async function runJob<R>(job: Job<R>, options: RunOptions = {}): Promise<R> {
  checkEmbeddable(options);
  return (await import('./run.ts')).runToEnd(job, options);
}

/** A driver that lives until closed: for servers and tests. */
export async function startDriver(options: EmbeddedOptions = {}): Promise<StartedDriver> {
  checkEmbeddable(options);
  return (await import('./run.ts')).start(options);
}

function checkEmbeddable({ restarts, nodeFlags }: JobOptions & CommandOptions): void {
  if (nodeFlags) throw invalid('nodeFlags', 'given as execArgv', nodeFlags);
  if (restarts)
    throw invalid('restarts', "left to `shoal run`, because this driver is in the caller's process", restarts);
  refuseNestedJob();
}
