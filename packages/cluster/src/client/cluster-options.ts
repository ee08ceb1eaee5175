import type { BundleOptions } from '@shoal/bundle/job';
import type { EndpointOptions } from '../protocol/endpoint.ts';
import type { JobSettings } from '../protocol/views.ts';

export const CLUSTER_OPTIONS: readonly (keyof ClusterOptions)[] = [
  'master',
  'token',
  'include',
  'external',
  'name',
  'priority',
  'env',
  'evaluator',
  'modules',
  'failoverMs',
  'masterTimeoutMs',
];

/** For the `cluster()` runtime. */
export interface ClusterOptions
  extends EndpointOptions,
    Pick<BundleOptions, 'include' | 'external'>,
    Partial<Pick<JobSettings, 'name' | 'priority' | 'env' | 'evaluator'>> {
  /** The URLs of the modules to bundle. Default: those that have defined tasks by the time the driver starts. */
  readonly modules?: readonly string[];
  /** How long the evaluators are kept for a driver that has lost its link to the master. Default 10,000. */
  readonly failoverMs?: number;
  /** How long to keep looking for a master, at first and later. Default 60,000. */
  readonly masterTimeoutMs?: number;
}
