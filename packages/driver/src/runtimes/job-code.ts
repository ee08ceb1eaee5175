import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ShoalError } from '@shoal/base';
import type { JobCode, Runtime } from './runtime.ts';

/** A path that is wrong is refused whether or not some host turns out to need it. */
export function requireIncluded(paths: readonly string[] = []): void {
  const absent = paths.find((path) => !existsSync(path));
  if (absent !== undefined) throw new ShoalError('BAD_JOB', `there is nothing to include at ${resolve(absent)}`);
}

/** Tells a runtime what a command knows of the job's code. */
export function withCode(runtime: Runtime, code: JobCode): Runtime {
  return { exposed: runtime.exposed, open: (context) => runtime.open({ ...context, code }) };
}

/** A command's flags add to a runtime's own options. */
export function mergeCode(own: JobCode, { job, include = [], external = [] }: JobCode = {}): JobCode {
  return {
    job,
    modules: own.modules,
    include: [...(own.include ?? []), ...include],
    external: [...(own.external ?? []), ...external],
  };
}
