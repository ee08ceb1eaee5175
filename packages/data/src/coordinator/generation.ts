import { createHash } from 'node:crypto';
import { deferred, invalid, normalizeLocation, ShoalError } from '@shoal/base';
import type { Evaluator } from '@shoal/driver';
import { COPY } from '@shoal/task';
import { joinPayloads } from '../payload-list.ts';
import { assignPartitions, checkPartitions, meanSize, type Partition } from '../placement/assign-partitions.ts';
import type { Share } from '../protocol.ts';
import { type Packed, pack } from '../values.ts';

export const MAX_PARTITIONS = 1_000_000;
/** How much heavier the busiest evaluator may get, in return for share neighbours. */
const MAX_IMBALANCE_FOR_RUNS = 1.05;

export interface PackedPartition extends Required<Partition<Packed>> {
  readonly index: number;
}

/** The partitions of one `load` or `reload`, and who holds each. */
export class Generation {
  readonly partitions: readonly PackedPartition[];
  /** Resolves when calls first see these partitions. */
  readonly installed = deferred();
  /** Losses since it was last wholly loaded. */
  losses = 0;
  private owners: Evaluator[] = [];
  private knownDigest: string | undefined;

  constructor(
    readonly number: number,
    partitions: readonly Partition<unknown>[],
  ) {
    if (!Array.isArray(partitions) || partitions.length === 0) {
      throw invalid('partitions', 'a non-empty array of { spec }', partitions);
    }
    if (partitions.length > MAX_PARTITIONS) {
      throw new ShoalError('LIMIT_EXCEEDED', `a data set has at most ${MAX_PARTITIONS} partitions`);
    }
    checkPartitions(partitions);
    const bare = partitions.findIndex((partition) => !('spec' in partition));
    if (bare >= 0) throw invalid(`partition ${bare}`, 'like { spec }', partitions[bare]);
    const usualSize = meanSize(partitions);
    this.partitions = partitions.map(({ spec, location, hosts = [], size = usualSize }, index) => ({
      index,
      spec: pack(spec, `the spec of partition ${index}`, undefined, COPY),
      location: normalizeLocation(location),
      hosts: [...hosts],
      size,
    }));
  }

  /** The same for the same specs in the same order, wherever they are placed. */
  get digest(): string {
    if (this.knownDigest) return this.knownDigest;
    const hash = createHash('sha256');
    for (const { spec } of this.partitions) for (const bytes of [joinPayloads([spec])].flat()) hash.update(bytes);
    this.knownDigest = hash.digest('hex');
    return this.knownDigest;
  }

  /** The partitions that none of `evaluators` holds. */
  missingFrom(evaluators: readonly Evaluator[]): PackedPartition[] {
    const present = new Set(evaluators);
    return this.partitions.filter(({ index }) => !present.has(this.owners[index]));
  }

  get holders(): ReadonlySet<Evaluator> {
    return new Set(this.owners);
  }

  /** Places the missing partitions. The others stay where they are. */
  assign(evaluators: readonly Evaluator[]): void {
    const ranks = new Map(evaluators.map((evaluator, rank) => [evaluator, rank]));
    const keep = this.owners.map((owner) => ranks.get(owner));
    const balanced = assignPartitions(this.partitions, evaluators, { keep });
    const assignment = keep.length === 0 ? preferNeighbours(this.partitions, balanced) : balanced;
    this.owners = assignment.map((rank) => evaluators[rank]);
  }

  sharesOf(evaluators: readonly Evaluator[]): Share[] {
    const held = new Map(evaluators.map((evaluator): [Evaluator, PackedPartition[]] => [evaluator, []]));
    for (const partition of this.partitions) held.get(this.owners[partition.index])?.push(partition);
    return [...held.values()].map((partitions) => ({
      generation: this.number,
      total: this.partitions.length,
      indices: partitions.map(({ index }) => index),
      specs: joinPayloads(partitions.map(({ spec }) => spec)),
    }));
  }
}

/**
 * Neighbouring partitions are reduced where they lie, so that an evaluator sends a few results and not one for each.
 * Where all partitions may go to the same places, this deals them out in runs, unless that spoils the balance.
 */
export function preferNeighbours(
  partitions: readonly PackedPartition[],
  balanced: readonly number[],
): readonly number[] {
  if (partitions.some(({ location, hosts }) => location !== partitions[0].location || hosts.length > 0))
    return balanced;
  const ranks = [...new Set(balanced)].sort((a, b) => a - b);
  const total = partitions.reduce((sum, { size }) => sum + size, 0);
  if (total === 0) return balanced;
  let before = 0;
  const runs = partitions.map(({ size }) => {
    before += size;
    return ranks[Math.min(ranks.length - 1, Math.floor(((before - size / 2) / total) * ranks.length))];
  });
  const heaviest = (assignment: readonly number[]): number => {
    const loads = new Map<number, number>();
    for (const [at, rank] of assignment.entries()) loads.set(rank, (loads.get(rank) ?? 0) + partitions[at].size);
    return Math.max(...loads.values());
  };
  const usesEveryRank = new Set(runs).size === ranks.length;
  return usesEveryRank && heaviest(runs) <= MAX_IMBALANCE_FOR_RUNS * heaviest(balanced) ? runs : balanced;
}
