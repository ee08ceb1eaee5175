import type { Contact } from '../transport/network.ts';
import { buildTree, type Places, type Tree } from './tree.ts';

export type Topology = 'auto' | 'flat' | 'chain' | { fanOut: number };

const AUTO_FAN_OUT = 4;
/** Between processes of a host, a write costs its sender about as long as it takes to arrive, so relays pay sooner. */
const PROCESS_FAN_OUT = 2;
/** All of a scatter or a gather passes through the root anyway, so relays pay only by saving it links. */
const WIDE_FAN_OUT = 32;

/** Where the members of one epoch are, and the trees and rings that follow from that. All members compute the same. */
export class Layout {
  /** Whether any traffic leaves a host. */
  readonly spansHosts: boolean;
  readonly size: number;
  private readonly hostOf: readonly string[];
  private readonly cache = new Map<string, unknown>();

  /** The last name in each place is the member's host. */
  constructor(
    private readonly places: Places,
    private readonly rank: number,
    readonly hasThreads = false,
  ) {
    this.size = places.length;
    this.hostOf = places.map((place) => place.join('\0'));
    this.spansHosts = this.hostOf.some((host) => host !== this.hostOf[0]);
  }

  /** Every rank, starting at `first`, so that each host, rack and data centre is one stretch. */
  tour(first: number): readonly number[] {
    return this.cached(`tour ${first}`, () => {
      const others = [...this.places.keys()].filter((rank) => rank !== first);
      return this.nest([first, ...others], 0);
    });
  }

  tree(root: number, topology: Topology): Tree {
    return this.treeOver('tour', this.tour(root), root, topology);
  }

  /** A tree whose every subtree is a range of ranks, for reducers that are not commutative. */
  orderedTree(root: number, topology: Topology): Tree {
    return this.treeOver('ranks', [...this.places.keys()], root, topology);
  }

  /** For values that differ per member. */
  wideTree(root: number, topology: Topology): Tree {
    return this.tree(root, topology === 'auto' ? { fanOut: WIDE_FAN_OUT } : topology);
  }

  /** The ranks on each host, hosts in the order of `tour(first)`. */
  hosts(first: number): readonly (readonly number[])[] {
    return this.cached(`hosts ${first}`, () => groupRanks(this.tour(first), (rank) => this.hostOf[rank]));
  }

  private treeOver(name: string, order: readonly number[], root: number, topology: Topology): Tree {
    const fanOut =
      typeof topology === 'object' ? topology.fanOut : { auto: AUTO_FAN_OUT, flat: order.length, chain: 1 }[topology];
    const places = topology === 'auto' ? this.places : undefined;
    return this.cached(`${name} ${root} ${fanOut} ${topology === 'auto'}`, () =>
      buildTree({ order, root, fanOut, places, hostFanOut: this.hasThreads ? fanOut : PROCESS_FAN_OUT }, this.rank),
    );
  }

  private nest(ranks: readonly number[], depth: number): readonly number[] {
    if (ranks.every((rank) => depth >= this.places[rank].length)) return ranks;
    return groupRanks(ranks, (rank) => this.places[rank][depth]).flatMap((domain) => this.nest(domain, depth + 1));
  }

  private cached<T>(key: string, compute: () => T): T {
    if (!this.cache.has(key)) this.cache.set(key, compute());
    return this.cache.get(key) as T;
  }
}

export function layoutOf(contacts: readonly Contact[], rank: number): Layout {
  const places = contacts.map(({ location, machine }) => [...location.split('/').filter(Boolean), `/${machine}`]);
  return new Layout(places, rank, contacts[0].thread !== undefined);
}

/** Groups keep the order of their first members. */
function groupRanks(ranks: readonly number[], keyOf: (rank: number) => string | undefined): number[][] {
  const groups = new Map<string | undefined, number[]>();
  for (const rank of ranks) {
    const group = groups.get(keyOf(rank));
    if (group) group.push(rank);
    else groups.set(keyOf(rank), [rank]);
  }
  return [...groups.values()];
}
