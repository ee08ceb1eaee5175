/** The routes that a large value can take. Each cuts the value into stripes, which go their own ways in segments. */
import type { CostModel, Profile } from './cost-model.ts';
import { listWith, type Placement } from './placement.ts';
import { profileOfRing, profileOfSiteRings, profileOfTrees } from './profiles.ts';
import { buildStripeTrees, type Parents } from './stripe-trees.ts';
import type { Links } from './tree.ts';

/** One member's part in one stripe, which is combined on its way up, and copied on its way down. */
export interface Stripe {
  readonly up: Links;
  readonly down: Links;
  /** Where there are several, they exchange what has come up, and each combines it all in this order. */
  readonly roots: readonly number[];
}

export interface Pipeline {
  /** With `shares`, there is one stripe for each rank, whose root it is. */
  readonly shape: 'chain' | 'trees' | 'ring' | 'shares';
  readonly profile: Profile;
  stripesAt(rank: number): readonly Stripe[];
  /** The pairs of members that carry most of its bytes, to draw it by. */
  links(): RankPair[];
}

type RankPair = readonly [number, number];

const FAN_OUTS = [1, 2, 3, 4, 8];

/** For a value that has one root, or for one that goes up and down again. The simpler ones come first. */
export function treePipelines(placement: Placement, model: CostModel, first: number, isRooted: boolean): Pipeline[] {
  const nodes = placement.span === 'local' ? placement.size : placement.hosts(first).length;
  const sites = placement.sites(first).length;
  // Among many sites, relays spare the first site's link, at the price of more latencies.
  const crossings = sites > 2 ? [true, false] : [sites === 2];
  return FAN_OUTS.filter((fanOut) => fanOut === 1 || fanOut + 1 < nodes).flatMap((fanOut) =>
    crossings.map((crossesOnce): Pipeline => {
      const trees = buildStripeTrees(placement, first, { fanOut, isRooted, crossesOnce });
      return {
        shape: fanOut === 1 ? 'chain' : 'trees',
        profile: profileOfTrees(placement, model, trees, !isRooted),
        stripesAt: (rank) => trees.map((parents) => stripeOfTree(parents, rank)),
        links: () =>
          trees.flatMap((parents) => {
            const [first] = stripeOfTree(parents, 0).roots;
            return Array.from(parents, (parent, rank): RankPair => [parent < 0 ? first : parent, rank]).filter(
              ([, rank]) => rank !== first,
            );
          }),
      };
    }),
  );
}

/**
 * Each host's stripe goes once round the ring of hosts to be combined, and once more finished. A link carries
 * (h - 1) / h of the value per lap, which is the least possible. On one host the ring is one of members.
 */
export function ringPipeline(placement: Placement, model: CostModel): Pipeline {
  const nodes = placement.span === 'local' ? placement.domains(0) : placement.hosts(0);
  const ring = nodes.map(([leader]) => leader);
  const tail = Math.max(...nodes.map(({ length }) => length)) - 1;
  return {
    shape: 'ring',
    profile: profileOfRing(placement, model, ring, 2, tail),
    links: () => [...pairsAround(ring), ...nodes.flatMap((ranks) => pairsAround(ranks).slice(0, -1))],
    stripesAt(rank: number): Stripe[] {
      const position = nodes.findIndex((ranks) => ranks.includes(rank));
      const index = nodes[position].indexOf(rank);
      const below = nodes[position].slice(index + 1, index + 2);
      const linksOf = (start: number, step: number): Links => {
        if (index > 0) return { parent: nodes[position][index - 1], children: below };
        const { parent, children } = alongRing(ring, position, start, step);
        return { parent, children: [...below, ...children] };
      };
      return ring.map((root, start) => ({ up: linksOf(start, -1), down: linksOf(start, 1), roots: [root] }));
    },
  };
}

/** Each rank's stripe goes round the ring of each site, and between its own site and another it takes one hop. */
export function sharesPipeline(placement: Placement, model: CostModel): Pipeline {
  const sites = placement.sites(0);
  const gateways = gatewaysOf(placement);
  return {
    shape: 'shares',
    profile: profileOfSiteRings(placement, model),
    links: () => sites.flatMap(pairsAround),
    stripesAt(rank: number): Stripe[] {
      const ring = listWith(sites, rank);
      const position = ring.indexOf(rank);
      return Array.from({ length: placement.size }, (_, root) => {
        const others = root === rank ? sites.filter((site) => site !== ring) : [];
        const beyond = others.map((site) => site[gateways(site, root)]);
        const linksOf = (step: number): Links => {
          const { parent, children } = alongRing(ring, position, gateways(ring, root), step);
          return { parent: parent < 0 && root !== rank ? root : parent, children: [...children, ...beyond] };
        };
        return { up: linksOf(-1), down: linksOf(1), roots: [root] };
      });
    },
  };
}

/** The position of the member of a site that deals with a rank for it: the rank itself, or else each in turn. */
export function gatewaysOf(placement: Placement): (site: readonly number[], rank: number) => number {
  const { siteOf } = placement;
  const positions = placement.cached('positions', () => {
    const inTour = new Int32Array(placement.size);
    for (const [position, rank] of placement.tour(0).entries()) inTour[rank] = position;
    return inTour;
  });
  return (site, rank) =>
    siteOf[rank] === siteOf[site[0]] ? positions[rank] - positions[site[0]] : positions[rank] % site.length;
}

/** A member's neighbours in the chain that starts at a position of a ring, and goes round it in steps of 1 or -1. */
function alongRing(ring: readonly number[], position: number, start: number, step: number): Links {
  const at = (offset: number): number => ring[(position + offset + ring.length) % ring.length];
  return { parent: position === start ? -1 : at(-step), children: at(step) === ring[start] ? [] : [at(step)] };
}

function pairsAround(ring: readonly number[]): RankPair[] {
  return ring.map((rank, index) => [rank, ring[(index + 1) % ring.length]]);
}

function stripeOfTree(parents: Parents, rank: number): Stripe {
  const children: number[] = [];
  const roots: number[] = [];
  for (let other = 0; other < parents.length; other++) {
    if (parents[other] === rank) children.push(other);
    else if (parents[other] < 0) roots.push(other);
  }
  const links = { parent: parents[rank], children };
  return { up: links, down: links, roots };
}
