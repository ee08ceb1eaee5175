import { checkOptionNames } from '@shoal/base';
import type { Runtime } from '@shoal/driver';
import { CLUSTER_OPTIONS, type ClusterOptions } from './cluster-options.ts';

/** Evaluators from a shared cluster, for a driver in this process. Workers must be able to dial this host. */
export function cluster(options: ClusterOptions = {}): Runtime {
  checkOptionNames(options, CLUSTER_OPTIONS);
  // Evaluators import the module that calls this, so nothing happens until a driver starts.
  return {
    exposed: true,
    open: async (context) => (await import('./subscriber.ts')).openCluster(options, context),
  };
}
