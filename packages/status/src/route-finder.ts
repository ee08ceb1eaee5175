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
    return match?.route ?? { shape: 'direct', order: this.layout.placement.tour(root), links: used };
  }
}

function routesOf({ kind, ordered }: OperatorSignature, routes: Routes): Route[] {
  const { tour, planner } = routes;
  const treeOf = ({ roots, parents, subtree }: Routes['tree']): Route => ({
    shape: 'tree',
    order: roots.flatMap(subtree),
    links: [
      ...roots.slice(1).map((root): RankPair => [roots[0], root]),
      ...Array.from(parents, ([child, parent]): RankPair => [parent, child]),
    ],
  });
  const pipelinesOf = (pattern: Parameters<typeof planner.pipelinesFor>[0]): Route[] =>
    (routes.isDirect ? [] : planner.pipelinesFor(pattern)).map(({ shape, links }) => ({
      shape: shape === 'shares' ? 'ring' : shape,
      order: tour,
      links: links(),
    }));
  if (['channel', 'allToAll', 'scan', 'exclusiveScan'].includes(kind)) return [];
  if (kind === 'scatter' || kind === 'gather') return [treeOf(routes.wideTree)];
  if (ordered) return [treeOf(routes.orderedTree), treeOf(routes.tree), ...pipelinesOf('rooted')];
  if (kind === 'allGather') return [treeOf(routes.domainForest), ...pipelinesOf(kind)];
  if (kind === 'barrier') return [treeOf(routes.meetingForest)];
  if (kind === 'allReduce' || kind === 'reduceScatter') return [treeOf(routes.meetingForest), ...pipelinesOf(kind)];
  return [treeOf(routes.tree), ...pipelinesOf('rooted')];
}

function keyOf([from, to]: RankPair): string {
  return from < to ? `${from} ${to}` : `${to} ${from}`;
}
