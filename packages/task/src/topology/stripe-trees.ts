/**
 * k trees of fan-out k over the same hosts, each for one stripe of a value, such that no host has more than k children
 * in all of them together. A host thus sends the value's size once at most, at a depth of log_k(hosts). With k = 1 this is
 * a chain, and with k = 2 a double binary tree.
 *
 * A domain, such as a rack, acts as one host does: each stripe enters it once, and it has k free places for children, its
 * outlets, which are dealt to the stripes that need them. Within a host, the members follow its first in a chain.
 */
import type { Placement, RankLists } from './placement.ts';
import { splitIntoDomains } from './tree.ts';

/** By rank, each member's parent, or -1. */
export type Parents = Int32Array;

export interface StripePlan {
  readonly fanOut: number;
  /** Whether all trees start at the first rank. */
  readonly isRooted: boolean;
  /** Whether sites are one hop apart: fed from the root's site if there is a root, and otherwise each with its own trees. */
  readonly crossesOnce: boolean;
}

/** Where one stripe enters a domain, and the members that may each have one more child outside it. */
interface Ports {
  readonly entry: number;
  readonly outlets: readonly number[];
}

export function buildStripeTrees(placement: Placement, first: number, plan: StripePlan): Parents[] {
  const { fanOut, isRooted } = plan;
  const { places, span } = placement;
  const trees = Array.from({ length: fanOut }, () => new Int32Array(placement.size).fill(-1));
  const each = (count: number): number[] => trees.map(() => count);
  const nodes: RankLists = span === 'local' ? placement.domains(first) : placement.hosts(first);
  for (const ranks of nodes) {
    for (let index = 1; index < ranks.length; index++) for (const tree of trees) tree[ranks[index]] = ranks[index - 1];
  }

  /** `wanted` is each stripe's number of outlets. A domain that holds the root wants one of each at most. */
  const connect = (leaders: readonly number[], depth: number, wanted: readonly number[]): Ports[] => {
    const [leader] = leaders;
    if (leaders.length === 1) return wanted.map((count) => ({ entry: leader, outlets: new Array(count).fill(leader) }));
    const domains = splitIntoDomains(leaders, places, depth);
    if (domains.length === 1) return connect(leaders, depth + 1, wanted);
    const holdsRoot = isRooted && leader === first;
    const dealt = dealOutlets(domains.length - Number(holdsRoot), wanted);
    const ports = (holdsRoot ? [each(1), ...dealt] : dealt).map((counts, at) =>
      connect(domains[at], depth + 1, counts),
    );
    return trees.map((tree, stripe) => {
      const parts = ports.map((ofDomain) => ofDomain[stripe]);
      const byOutlets = parts.splice(Number(holdsRoot)).sort((a, b) => b.outlets.length - a.outlets.length);
      return join(tree, [...parts, ...byOutlets], wanted[stripe]);
    });
  };

  const leaders = nodes.map(([leader]) => leader);
  if (!plan.crossesOnce) {
    connect(leaders, 0, each(0));
    return trees;
  }
  const [home, ...others] = splitIntoDomains(leaders, places, 0).map((site, index) =>
    connect(site, 1, each(isRooted && index === 0 ? 1 : 0)),
  );
  for (const site of isRooted ? others : []) {
    for (const [stripe, tree] of trees.entries()) tree[site[stripe].entry] = home[stripe].outlets[0];
  }
  return trees;
}

/** By domain and stripe. A stripe takes its outlets from as few domains as it can, so that its tree is wide. */
function dealOutlets(domains: number, wanted: readonly number[]): number[][] {
  const dealt = Array.from({ length: domains }, () => wanted.map(() => 0));
  let next = 0;
  for (const [stripe, outlets] of wanted.entries()) {
    for (let left = domains - 1 + outlets; left > 0; left--) dealt[Math.floor(next++ / wanted.length)][stripe]++;
  }
  return dealt;
}

/** Hangs each part from the first free outlet, and keeps `wanted` outlets, as near to the entry as can be spared. */
function join(tree: Parents, [head, ...rest]: readonly Ports[], wanted: number): Ports {
  const free = [...head.outlets];
  const kept: number[] = [];
  let next = 0;
  for (const { entry, outlets } of rest) {
    while (kept.length < wanted && free.length - next > 1) kept.push(free[next++]);
    tree[entry] = free[next++];
    free.push(...outlets);
  }
  return { entry: head.entry, outlets: [...kept, ...free.slice(next)] };
}
