export { clusterSource } from './cluster-source.ts';
export { LocalRun, LocalSource } from './local-source.ts';
export { type Dashboard, serveDashboard } from './server.ts';
export type { JobAction } from './views.ts';
