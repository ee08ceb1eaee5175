import { createHash } from 'node:crypto';
import { deferred } from '@shoal/base';
import type { Evaluator } from '@shoal/driver';
import { joinPayloads } from '../payload-list.ts';
import { assignPartitions } from '../placement/assign-partitions.ts';
import type { Share } from '../protocol.ts';
import { checkIndex, type PackedPartition, type Replacement } from './partitions.ts';

/** How much heavier the busiest evaluator may get so that each holds consecutive partitions, which it can reduce itself. */
const MAX_IMBALANCE_FOR_RUNS = 1.05;

/** The partitions of one `load`, `reload` or `replace`, and who holds each. */
export class Generation {
  /** Resolves when calls first see these partitions. */
  readonly installed = deferred();
  /** Losses since it was last wholly loaded. */
  losses = 0;
  /** It has the data of the generation before, on other evaluators. */
  onlyMoves = false;
  private owners: (Evaluator | undefined)[] = [];
  private knownDigest: string | undefined;
  /** Until it is installed: the generation with which it shares the partitions that are the same objects in both. */
  private base: Generation | undefined;

  constructor(
    readonly number: number,
    readonly partitions: readonly PackedPartition[],
  ) {}

  /** A replacement stays with the evaluator of the partition before it, unless it needs another place or more room. */
  withReplacements(number: number, replacements: readonly Replacement[]): Generation {
    const partitions = [...this.partitions];
    const next = new Generation(number, partitions);
    next.base = this;
    next.owners = [...this.owners];
    for (const replacement of replacements) {
      checkIndex(replacement.index, partitions.length);
      const old = partitions[replacement.index];
      const { index, location, hosts, size = old.size } = replacement;
      partitions[index] = { ...replacement, size };
      const fitsOldPlace = location === old.location && String(hosts) === String(old.hosts) && size <= old.size;
      if (!fitsOldPlace) next.owners[index] = undefined;
    }
    return next;
  }

  /** What evaluators hold beyond a fair share, if there were `count` of them. Each keeps at least one partition. */
  excess(count: number): PackedPartition[] {
    const fairLoad = this.partitions.reduce((sum, { size }) => sum + size, 0) / count;
    const loads = new Map<Evaluator | undefined, number>();
    return this.partitions.filter(({ index, size }) => {
      const load = loads.get(this.owners[index]);
      const isExcess = load !== undefined && load + size / 2 > fairLoad;
      if (!isExcess) loads.set(this.owners[index], (load ?? 0) + size);
      return isExcess;
    });
  }

  /** The same data, with the excess spread over `evaluators`. */
  rebalanced(number: number, evaluators: readonly Evaluator[]): Generation {
    const trial = new Generation(number, this.partitions);
    trial.owners = [...this.owners];
    for (const { index } of this.excess(evaluators.length)) trial.owners[index] = undefined;
    trial.assign(evaluators);
    const moved = this.partitions.filter(({ index }) => trial.owners[index] !== this.owners[index]);
    return Object.assign(this.withReplacements(number, moved), { owners: trial.owners, onlyMoves: true });
  }

  markInstalled(): void {
    this.base = undefined;
    this.installed.resolve();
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
    const present = new Set<Evaluator | undefined>(evaluators);
    return this.partitions.filter(({ index }) => !present.has(this.owners[index]));
  }

  get holders(): ReadonlySet<Evaluator | undefined> {
    return new Set(this.owners);
  }

  /** Places the missing partitions. The others stay where they are, and inherited ones follow the base, so assign that first. */
  assign(evaluators: readonly Evaluator[]): void {
    const ranks = new Map<Evaluator | undefined, number>(evaluators.map((evaluator, rank) => [evaluator, rank]));
    const keep = this.owners.map((owner, index) => ranks.get(this.inherits(index) ? this.base?.owners[index] : owner));
    const balanced = assignPartitions(this.partitions, evaluators, { keep });
    const assignment = keep.length === 0 ? preferNeighbours(this.partitions, balanced) : balanced;
    this.owners = assignment.map((rank) => evaluators[rank]);
  }

  sharesOf(evaluators: readonly Evaluator[]): Share[] {
    const held = new Map<Evaluator | undefined, number[]>(evaluators.map((evaluator) => [evaluator, []]));
    for (const [index, owner] of this.owners.entries()) held.get(owner)?.push(index);
    return [...held.values()].map((indices) => ({
      generation: this.number,
      total: this.partitions.length,
      indices,
      inherited: this.base && { from: this.base.number, indices: indices.filter((index) => this.inherits(index)) },
      specs: joinPayloads(indices.filter((index) => !this.inherits(index)).map((index) => this.partitions[index].spec)),
    }));
  }

  private inherits(index: number): boolean {
    return this.base?.partitions[index] === this.partitions[index];
  }
}

/**
 * Neighbouring partitions are reduced where they lie, so that an evaluator sends a few results and not one for each.
 * Where all partitions may go to the same places, this deals them out in runs, unless that spoils the balance.
 */
function preferNeighbours(partitions: readonly PackedPartition[], balanced: readonly number[]): readonly number[] {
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
