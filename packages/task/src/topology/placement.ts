import { getOrInsert, groupBy } from '@shoal/base';
import type { LinkKind } from '../tuning.ts';

/** Each member's path from its site to its host, such as [dc, rack, host]. */
export type Places = readonly (readonly string[])[];
export type RankLists = readonly (readonly number[])[];

/** Where the members of a group are. It is the same for every member, and so is whatever is worked out from it. */
export class Placement {
  readonly size: number;
  /** The widest kind of link between two members. */
  readonly span: LinkKind;
  /** By rank, a number for each host and for each site. */
  readonly hostOf: readonly number[];
  readonly siteOf: readonly number[];
  private readonly cache = new Map<string, unknown>();

  constructor(readonly places: Places) {
    this.size = places.length;
    this.hostOf = numbered(places.map((place) => place.join('\0')));
    this.siteOf = numbered(places.map(([site]) => site));
    this.span = this.siteOf.includes(1) ? 'far' : this.hostOf.includes(1) ? 'network' : 'local';
  }

  linkBetween(one: number, other: number): LinkKind {
    if (this.siteOf[one] !== this.siteOf[other]) return 'far';
    return this.hostOf[one] === this.hostOf[other] ? 'local' : 'network';
  }

  /** Every rank, starting at `first`, so that each host, rack and site is one stretch. */
  tour(first: number): readonly number[] {
    return this.cached(`tour ${first}`, () => {
      const others = [...this.places.keys()].filter((rank) => rank !== first);
      return this.nest([first, ...others], 0);
    });
  }

  /** The ranks on each host, in the order of `tour(first)`. */
  hosts(first: number): RankLists {
    return this.cached(`hosts ${first}`, () => [...groupBy(this.tour(first), (rank) => this.hostOf[rank]).values()]);
  }

  /** The same for each site. */
  sites(first: number): RankLists {
    return this.cached(`sites ${first}`, () => [...groupBy(this.tour(first), (rank) => this.siteOf[rank]).values()]);
  }

  /** What the widest links join: sites, or else hosts, or else single members. */
  domains(first: number): RankLists {
    if (this.span === 'local') return this.cached(`members ${first}`, () => this.tour(first).map((rank) => [rank]));
    return this.span === 'far' ? this.sites(first) : this.hosts(first);
  }

  cached<T>(key: string, compute: () => T): T {
    return getOrInsert(this.cache, key, compute) as T;
  }

  private nest(ranks: readonly number[], depth: number): readonly number[] {
    if (ranks.every((rank) => depth >= this.places[rank].length)) return ranks;
    const domains = groupBy(ranks, (rank) => this.places[rank][depth]);
    return [...domains.values()].flatMap((domain) => this.nest(domain, depth + 1));
  }
}

export function listWith(lists: RankLists, rank: number): readonly number[] {
  return lists.find((ranks) => ranks.includes(rank)) as readonly number[];
}

function numbered(names: readonly string[]): number[] {
  const numbers = new Map<string, number>();
  return names.map((name) => getOrInsert(numbers, name, () => numbers.size));
}
