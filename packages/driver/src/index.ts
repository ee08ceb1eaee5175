export { ALLOCATE_OPTIONS, checkRequest } from './evaluators/request.ts';
export { defineJob, runJob, startDriver } from './job.ts';
export { loadJob, requireJobFile } from './job-file.ts';
export { LOAD, type LoadContext } from './loadable.ts';
export { ISOLATIONS, type Job, type JobOptions, type Logger } from './options.ts';
export { DriverSupervisor } from './restart/driver-supervisor.ts';
export { startDriverProcess } from './restart/start-driver-process.ts';
export type { Change, StateStore } from './restart/state-store.ts';
export { CHANGE_PREFIX_BYTES, changeBytes, STORE_LIMITS, StateTable, type StoreLimits } from './restart/state-table.ts';
export type { DriverBoot, JobOutcome, SupervisorGreeting } from './restart/supervisor-protocol.ts';
export { formatResult } from './result-json.ts';
export { runToEnd, type Watchers } from './run.ts';
export { hosts } from './runtimes/hosts.ts';
export { local } from './runtimes/local.ts';
export type {
  Isolation,
  OfferCommand,
  OfferEvent,
  PlacedRequest,
  Provider,
  Runtime,
  RuntimeContext,
} from './runtimes/runtime.ts';
export { counted } from './status/wording.ts';
export type {
  DeclaredGroup,
  Driver,
  DriverEvents,
  Evaluator,
  EvaluatorRequest,
  GroupOptions,
  Offer,
  Recovered,
  Restart,
  SpawnOptions,
  StartedDriver,
  SubmitOptions,
  SubmittedTask,
} from './types.ts';
