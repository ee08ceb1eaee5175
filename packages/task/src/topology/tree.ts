/** Each member's path from the widest domain to its process, such as [dc, rack, host]. */
export type Places = readonly (readonly string[])[];

/** A tree as one member needs it. */
export interface Tree {
  readonly root: number;
  /** -1 at the root. */
  readonly parent: number;
  /** In the order that the tree was built from. Each child's subtree is a contiguous stretch of that order. */
  readonly children: readonly number[];
  /** Every rank but the root, with its parent. */
  readonly parents: ReadonlyMap<number, number>;
  /** `rank` and all below it, each parent before its children. */
  subtree(rank: number): readonly number[];
}

export interface TreePlan {
  /** Ranks, in the order to keep. */
  readonly order: readonly number[];
  readonly root: number;
  readonly fanOut: number;
  /** Among the members of one host, where `places` say which those are. */
  readonly hostFanOut?: number;
  /** If given, neighbours in `order` that share a domain are reached through one of them. */
  readonly places?: Places;
}

export function buildTree({ order, root, places, ...plan }: TreePlan, rank: number): Tree {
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
    const fanOut = (places?.[leader].length === depth ? plan.hostFanOut : undefined) ?? plan.fanOut;
    const before = leaders.slice(0, position).reverse();
    const after = leaders.slice(position + 1);
    const share = Math.round((Math.min(fanOut, leaders.length - 1) * before.length) / (leaders.length - 1 || 1));
    const branchesBefore = before.length > 0 ? Math.max(1, share) : 0;
    hang(leader, before, branchesBefore, fanOut);
    hang(leader, after, Math.max(1, fanOut - branchesBefore), fanOut);
    for (const [index, domain] of domains.entries()) connect(domain, leaders[index], depth + 1);
  };
  connect(order, root, 0);

  const children = new Map<number, number[]>(order.map((member) => [member, []]));
  for (const member of order) children.get(parents.get(member) ?? -1)?.push(member);
  const subtrees = new Map<number, number[]>();
  return {
    root,
    parents,
    parent: parents.get(rank) ?? -1,
    children: children.get(rank) ?? [],
    subtree(top: number): readonly number[] {
      if (!subtrees.has(top)) subtrees.set(top, preorder(children, top));
      return subtrees.get(top) as number[];
    },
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
