export { defineMapReduce } from './data/define-map-reduce.ts';
export type * from './data/types.ts';
export { defineJob, type Job, type RunOptions, runJob, type StartedDriver, startDriver } from './job.ts';
export { type EmbeddedOptions, ISOLATIONS, type JobOptions, type Logger } from './options.ts';
export { type AssignOptions, assignPartitions, type EvaluatorSite, type Partition } from './placement/index.ts';
export { hosts } from './runtimes/hosts.ts';
export { local } from './runtimes/local.ts';
export type { Isolation, Runtime } from './runtimes/runtime.ts';
export type * from './types.ts';
