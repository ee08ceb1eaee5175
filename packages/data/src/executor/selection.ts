import type { LoadedShare } from './partition-cache.ts';

/** The partitions that one query maps on one member. */
export interface Workload extends LoadedShare {
  /** Each one's place among the `total` that the query reduces. */
  readonly positions: readonly number[];
}

/** A selection is reduced as a data set of only those partitions would be. */
export function select(share: LoadedShare, selection: Uint32Array | undefined): Workload {
  if (!selection) return { total: share.total, indices: share.indices, data: share.data, positions: share.indices };
  const workload = {
    total: selection.length,
    indices: [] as number[],
    data: [] as unknown[],
    positions: [] as number[],
  };
  for (const [position, index] of selection.entries()) {
    const at = search(share.indices, index);
    if (share.indices[at] !== index) continue;
    workload.indices.push(index);
    workload.data.push(share.data[at]);
    workload.positions.push(position);
  }
  return workload;
}

/** Where `value` is, or would be. */
function search(ascending: readonly number[], value: number): number {
  let low = 0;
  let high = ascending.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
