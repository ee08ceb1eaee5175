import { getOrInsert } from '@shoal/base';
import type { Places, RankLists } from './placement.ts';

/** A member's neighbours in a tree. */
export interface Links {
  /** -1 at a root. */
  readonly parent: number;
  readonly children: readonly number[];
}

/** One tree, or several whose roots exchange what they have, as all members see it. */
export interface Forest {
  readonly roots: readonly number[];
  /** Every rank but the roots, with its parent. */
  readonly parents: ReadonlyMap<number, number>;
  /** In the order that the tree was built from. Each child's subtree is a contiguous stretch of that order. */
  childrenOf(rank: number): readonly number[];
  /** `rank` and all below it, each parent before its children. */
  subtree(rank: number): readonly number[];
}

/** A forest with one member's place in it. */
export interface Tree extends Forest, Links {}

export interface ForestPlan {
  /** The ranks of each tree, in the order to keep. */
  readonly orders: RankLists;
  readonly roots: readonly number[];
  /** Among the leaders of the domains that make up a wider one. */
  fanOut(leaders: readonly number[]): number;
  /** If given, neighbours in an order that share a domain are reached through one of them. */
  readonly places?: Places;
}

export function treeAt(forest: Forest, rank: number): Tree {
  return { ...forest, parent: forest.parents.get(rank) ?? -1, children: forest.childrenOf(rank) };
}

export function buildForest({ orders, roots, places, ...plan }: ForestPlan): Forest {
  const parents = new Map<number, number>();

  /** Hangs `leaders`, nearest first, below `parent` as up to `branches` subtrees of nearly equal size. */
  const hang = (parent: number, leaders: readonly number[], branches: number, fanOut: number): void => {
    const pending = [{ parent, start: 0, end: leaders.length, branches }];
    for (const { parent, start, end, branches } of pending) {
      const count = Math.min(branches, end - start);
      for (let branch = 0; branch < count; branch++) {
        const first = start + Math.floor(((end - start) * branch) / count);
        const last = start + Math.floor(((end - start) * (branch + 1)) / count);
        parents.set(leaders[first], parent);
        pending.push({ parent: leaders[first], start: first + 1, end: last, branches: fanOut });
      }
    }
  };

  const connect = (ranks: readonly number[], leader: number, depth: number): void => {
    if (ranks.length === 1) return;
    const domains = splitIntoDomains(ranks, places, depth);
    const leaders = domains.map((domain) => (domain.includes(leader) ? leader : domain[0]));
    const position = leaders.indexOf(leader);
    const fanOut = leaders.length > 1 ? plan.fanOut(leaders) : 1;
    const before = leaders.slice(0, position).reverse();
    const after = leaders.slice(position + 1);
    const share = Math.round((Math.min(fanOut, leaders.length - 1) * before.length) / (leaders.length - 1 || 1));
    const branchesBefore = before.length > 0 ? Math.max(1, share) : 0;
    hang(leader, before, branchesBefore, fanOut);
    hang(leader, after, Math.max(1, fanOut - branchesBefore), fanOut);
    for (const [index, domain] of domains.entries()) connect(domain, leaders[index], depth + 1);
  };
  for (const [index, order] of orders.entries()) connect(order, roots[index], 0);

  const order = orders.flat();
  const children = new Map<number, number[]>(order.map((member) => [member, []]));
  for (const member of order) children.get(parents.get(member) ?? -1)?.push(member);
  const subtrees = new Map<number, number[]>();
  return {
    roots,
    parents,
    childrenOf: (rank) => children.get(rank) as number[],
    subtree: (top) => getOrInsert(subtrees, top, () => preorder(children, top)),
  };
}

/** Runs of neighbours whose places agree at `depth`. A member whose place has ended stands alone. */
export function splitIntoDomains(ranks: readonly number[], places: Places | undefined, depth: number): number[][] {
  const domains: number[][] = [];
  let previous: string | undefined;
  for (const rank of ranks) {
    const name = places?.[rank][depth];
    if (name === undefined || name !== previous) domains.push([]);
    domains[domains.length - 1].push(rank);
    previous = name;
  }
  return domains;
}

function preorder(children: ReadonlyMap<number, readonly number[]>, top: number): number[] {
  const visited: number[] = [];
  const stack = [top];
  for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
    visited.push(next);
    stack.push(...(children.get(next) as number[]).toReversed());
  }
  return visited;
}
