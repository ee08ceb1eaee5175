export type WorkloadName = 'kMeans' | 'sum' | 'topTen';

export interface Workload {
  query(seed: number): Float64Array;
  load(partition: number): unknown;
  map(data: unknown, query: Float64Array): unknown;
  reduce(left: unknown, right: unknown): unknown;
}

export const PARTITIONS: number;
export const WORKLOADS: Record<WorkloadName, Workload>;
export default function mapPartition(task: { name: WorkloadName; partition: number; query: Float64Array }): unknown;
