export { clusterSource } from './cluster-source.ts';
export { LocalSource } from './local-source.ts';
export { serveDashboard } from './server.ts';
export type { JobAction } from './views.ts';
