import { createHash } from 'node:crypto';
import { deferred, invalid, normalizeLocation, ShoalError } from '@shoal/base';
import type { Evaluator } from '@shoal/driver';
import { COPY } from '@shoal/task';
import { type Packed, pack } from '../packing.ts';
import { joinParcel, piecesOf } from '../parcel.ts';
import { assignPartitions, checkPartitions, meanSize, type Partition } from '../placement/assign-partitions.ts';
import type { Share } from '../protocol.ts';

export const MAX_PARTITIONS = 1_000_000;
/** How much heavier the busiest evaluator may get, in return for holding neighbours. */
const NEIGHBOURS_WORTH = 1.05;

export interface Piece extends Required<Partition<Packed>> {
  readonly index: number;
}

/** The partitions of one `load` or `reload`, and who holds each. */
export class Generation {
  readonly pieces: readonly Piece[];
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
    this.pieces = partitions.map(({ spec, location, hosts = [], size = usualSize }, index) => ({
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
    for (const { spec } of this.pieces) for (const bytes of piecesOf(joinParcel([spec]))) hash.update(bytes);
    this.knownDigest = hash.digest('hex');
    return this.knownDigest;
  }

  /** The partitions that none of `evaluators` holds. */
  missingFrom(evaluators: readonly Evaluator[]): Piece[] {
    const present = new Set(evaluators);
    return this.pieces.filter(({ index }) => !present.has(this.owners[index]));
  }

  get holders(): ReadonlySet<Evaluator> {
    return new Set(this.owners);
  }

  /** Places the missing partitions. The others stay where they are. */
  assign(evaluators: readonly Evaluator[]): void {
    const ranks = new Map(evaluators.map((evaluator, rank) => [evaluator, rank]));
    const keep = this.owners.map((owner) => ranks.get(owner));
    const balanced = assignPartitions(this.pieces, evaluators, { keep });
    const assignment = keep.length === 0 ? preferNeighbours(this.pieces, balanced) : balanced;
    this.owners = assignment.map((rank) => evaluators[rank]);
  }

  sharesOf(evaluators: readonly Evaluator[]): Share[] {
    const held = new Map(evaluators.map((evaluator): [Evaluator, Piece[]] => [evaluator, []]));
    for (const piece of this.pieces) held.get(this.owners[piece.index])?.push(piece);
    return [...held.values()].map((pieces) => ({
      generation: this.number,
      total: this.pieces.length,
      indices: pieces.map(({ index }) => index),
      specs: joinParcel(pieces.map(({ spec }) => spec)),
    }));
  }
}

/**
 * Neighbouring partitions are reduced where they lie, so that an evaluator sends a few results and not one for each.
 * Where all partitions may go to the same places, this deals them out in runs, unless that spoils the balance.
 */
export function preferNeighbours(pieces: readonly Piece[], balanced: readonly number[]): readonly number[] {
  if (pieces.some(({ location, hosts }) => location !== pieces[0].location || hosts.length > 0)) return balanced;
  const ranks = [...new Set(balanced)].sort((a, b) => a - b);
  const total = pieces.reduce((sum, { size }) => sum + size, 0);
  if (total === 0) return balanced;
  let before = 0;
  const runs = pieces.map(({ size }) => {
    before += size;
    return ranks[Math.min(ranks.length - 1, Math.floor(((before - size / 2) / total) * ranks.length))];
  });
  const heaviest = (assignment: readonly number[]): number => {
    const loads = new Map<number, number>();
    for (const [at, rank] of assignment.entries()) loads.set(rank, (loads.get(rank) ?? 0) + pieces[at].size);
    return Math.max(...loads.values());
  };
  return new Set(runs).size === ranks.length && heaviest(runs) <= NEIGHBOURS_WORTH * heaviest(balanced)
    ? runs
    : balanced;
}
