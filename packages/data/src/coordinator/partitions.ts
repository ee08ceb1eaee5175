/** Checks what callers say about partitions, and captures it at the time of the call. */
import { checkInteger, invalid, normalizeLocation, ShoalError } from '@shoal/base';
import { COPY } from '@shoal/task';
import { checkPartition, checkPartitions, meanSize, type Partition } from '../placement/assign-partitions.ts';
import { type Packed, pack } from '../values.ts';

const MAX_PARTITIONS = 1_000_000;

export interface PackedPartition extends Required<Partition<Packed>> {
  readonly index: number;
}

/** Without a size, it has that of the partition that it replaces. */
export type Replacement = Omit<PackedPartition, 'size'> & { readonly size: number | undefined };

export function packPartitions(partitions: readonly Partition<unknown>[]): PackedPartition[] {
  if (!Array.isArray(partitions) || partitions.length === 0) {
    throw invalid('partitions', 'a non-empty array of { spec }', partitions);
  }
  if (partitions.length > MAX_PARTITIONS) {
    throw new ShoalError('LIMIT_EXCEEDED', `a data set has at most ${MAX_PARTITIONS} partitions`);
  }
  checkPartitions(partitions);
  const usualSize = meanSize(partitions);
  return partitions.map((partition, index) => packPartition(partition, index, partition.size ?? usualSize));
}

export function packReplacements(partitions: ReadonlyMap<number, Partition<unknown>>): Replacement[] {
  if (typeof partitions?.get !== 'function') throw invalid('partitions', 'a Map from indexes to { spec }', partitions);
  return Array.from(partitions, ([index, partition]) => {
    checkIndex(index, MAX_PARTITIONS);
    checkPartition(partition, index);
    return packPartition(partition, index, partition.size);
  });
}

/** Ascending, and each once. */
export function packSelection(indices: readonly number[]): Uint32Array {
  if (!Array.isArray(indices) || indices.length === 0) {
    throw invalid('partitions', 'a non-empty array of indexes', indices);
  }
  for (const index of indices) checkIndex(index, MAX_PARTITIONS);
  return Uint32Array.from(new Set(indices)).sort();
}

export function checkIndex(index: number, total: number): void {
  checkInteger("a partition's index", index, 0, total - 1);
}

function packPartition<Size>(
  partition: Partition<unknown>,
  index: number,
  size: Size,
): Omit<PackedPartition, 'size'> & { size: Size } {
  if (!('spec' in partition)) throw invalid(`partition ${index}`, 'like { spec }', partition);
  const { spec, location, hosts = [] } = partition;
  const packed = pack(spec, `the spec of partition ${index}`, undefined, COPY);
  return { index, spec: packed, location: normalizeLocation(location), hosts: [...hosts], size };
}
