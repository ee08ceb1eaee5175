export { type AssignOptions, assignPartitions, type Partition } from './assign-partitions.ts';
export { matchesLocation, normalizeLocation } from './location.ts';
export type { EvaluatorSite } from './topology.ts';
