/** What an engine needs beyond the public API. */

export { ADMIN, DEFAULT_PORT } from './protocol/endpoint.ts';
export { check, SETTINGS } from './protocol/schemas.ts';
export { LEAST_CPUS } from './scheduling/resources.ts';
export { startWorker } from './worker/worker.ts';
