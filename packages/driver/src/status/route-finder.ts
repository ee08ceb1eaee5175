import { getOrInsert } from '@shoal/base';
import { type Contact, layoutOf, type OperatorSignature, Routes, type Tuning } from '@shoal/task';
import type { Route } from './job-status.ts';

type RankPair = Route['links'][number];
/** By rank, the ranks that a member has lately sent the most to. */
export type MainPeers = ReadonlyMap<number, readonly number[]>;

/**
 * Which way an operator's values go depends on their size, which only the members know. So this works out each route
 * that the operator has, from the same layout as they do, and picks the first that accounts for their traffic.
 */
export class RouteFinder {
  private readonly layout;
  private readonly candidates = new Map<OperatorSignature, { route: Route; links: Set<string> }[]>();

  constructor(
    contacts: readonly Contact[],
    private readonly tuning: Tuning,
  ) {
    this.layout = layoutOf(contacts, 0);
  }

  find(operator: OperatorSignature, root: number, peers: MainPeers): Route {
    const candidates = getOrInsert(this.candidates, operator, () => {
      const routes = routesOf(operator, new Routes(this.layout, root, operator.topology, this.tuning));
      return routes.map((route) => ({ route, links: new Set(route.links.map(keyOf)) }));
    });
    const used = [...peers].flatMap(([from, ranks]) =>
      ranks.filter((to) => to !== from).map((to): RankPair => [from, to]),
    );
    const match = candidates.find(({ links }) => used.every((link) => links.has(keyOf(link))));
    return match?.route ?? { shape: 'direct', order: this.layout.tour(root), links: used };
  }
}

function routesOf({ kind, ordered }: OperatorSignature, routes: Routes): Route[] {
  const { tour, hosts } = routes;
  const treeOf = ({ root, parents, subtree }: Routes['tree']): Route => ({
    shape: 'tree',
    order: subtree(root),
    links: Array.from(parents, ([child, parent]) => [parent, child]),
  });
  const chain: Route = { shape: 'chain', order: tour, links: chainOf(tour) };
  const ring: Route = { shape: 'ring', order: tour, links: ringOf(tour) };
  const leaders = hosts.map(([leader]) => leader);
  if (['channel', 'allToAll', 'scan', 'exclusiveScan'].includes(kind)) return [];
  if (kind === 'scatter' || kind === 'gather') return [treeOf(routes.wideTree)];
  if (ordered) return [treeOf(routes.orderedTree), treeOf(routes.tree), chain];
  if (kind === 'sharedBroadcast') return [chain, { ...chain, links: chainOf(leaders) }];
  if (kind === 'broadcast' || kind === 'reduce') return [treeOf(routes.tree), chain];
  const ringOfHosts = { ...ring, links: [...ringOf(leaders), ...hosts.flatMap(chainOf)] };
  return [treeOf(routes.tree), kind === 'allReduce' && routes.spansHosts ? ringOfHosts : ring];
}

function chainOf(ranks: readonly number[]): RankPair[] {
  return ranks.slice(1).map((rank, index) => [ranks[index], rank]);
}

function ringOf(ranks: readonly number[]): RankPair[] {
  return chainOf(ranks.length > 2 ? [...ranks, ranks[0]] : ranks);
}

function keyOf([from, to]: RankPair): string {
  return from < to ? `${from} ${to}` : `${to} ${from}`;
}
