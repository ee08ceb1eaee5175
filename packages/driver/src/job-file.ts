import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, ShoalError } from '@shoal/base';
import { importModule } from '@shoal/task';
import type { Job } from './options.ts';
import { requireIncluded } from './runtimes/job-code.ts';

export function requireJobFiles(path: string, include?: readonly string[]): void {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new ShoalError('BAD_JOB', `there is no job file at ${resolve(path)}`);
  }
  requireIncluded(include);
}

export async function loadJob(
  moduleUrl: string,
  path = fileURLToPath(moduleUrl),
  load = importModule,
): Promise<Job<unknown>> {
  let job: Job<unknown> | undefined;
  try {
    job = (await load(moduleUrl)).default as Job<unknown> | undefined;
  } catch (cause) {
    if (cause instanceof ShoalError) throw cause;
    throw new ShoalError('BAD_JOB', `cannot load ${path}: ${messageOf(cause)}`, { cause });
  }
  if (typeof job?.main === 'function') return job;
  throw new ShoalError(
    'BAD_JOB',
    `${path} exports no job: add \`export default defineJob(async (driver) => { ... })\``,
  );
}
