/** Works out what trees and rings cost on a placement. */
import type { CostModel, Profile } from './cost-model.ts';
import type { Placement } from './placement.ts';
import type { Parents } from './stripe-trees.ts';

/** Flows that share a host's link lose some of it, to queues and to each other's congestion control. */
const SHARING_LOSS = 0.04;

/** Of trees that each carry an even stripe. `bothWays` is up and down again, with an exchange among the roots between. */
export function profileOfTrees(
  placement: Placement,
  { links }: CostModel,
  trees: readonly Parents[],
  bothWays: boolean,
): Profile {
  const { size, hostOf, siteOf } = placement;
  const [memberLoads, hostLoads, siteLoads, messages] = [0, 1, 2, 3].map(() => new Float64Array(size));
  const charge = (from: number, to: number): void => {
    const kind = placement.linkBetween(from, to);
    messages[from] += links[kind].perMessage;
    if (kind === 'local') memberLoads[from] += links.local.perByte;
    else hostLoads[hostOf[from]] += links.network.perByte;
    if (kind === 'far') siteLoads[siteOf[from]] += links.far.perByte;
  };

  const passes = bothWays ? 2 : 1;
  let latency = 0;
  let perSegmentByte = 0;
  for (const parents of trees) {
    // What it takes each member to send one segment to all its children.
    const [sending, sendingPerByte] = [0, 1].map(() => new Float64Array(size));
    const roots: number[] = [];
    for (const [rank, parent] of parents.entries()) {
      if (parent < 0) {
        roots.push(rank);
        continue;
      }
      const link = links[placement.linkBetween(rank, parent)];
      sending[parent] += link.perMessage;
      sendingPerByte[parent] += link.perByte;
      charge(parent, rank);
      if (bothWays) charge(rank, parent);
    }
    if (!bothWays) roots.length = 1;
    for (const from of roots) for (const to of roots) if (from !== to) charge(from, to);
    const hop = (rank: number, parent: number): number =>
      links[placement.linkBetween(rank, parent)].latency + sending[parent];
    const peers = roots.length - 1;
    const exchange = links[placement.span];
    latency = Math.max(
      latency,
      passes * longestPath(parents, hop) + (peers && exchange.latency + peers * exchange.perMessage),
    );
    const path = longestPath(parents, (_, parent) => sendingPerByte[parent]);
    perSegmentByte = Math.max(perSegmentByte, passes * path + peers * exchange.perByte);
  }
  const stripes = trees.length;
  const load = Math.max(largest(memberLoads), largest(hostLoads), largest(siteLoads));
  const perByte = (load / stripes) * (1 + SHARING_LOSS * Math.sqrt(stripes - 1));
  return { latency, perSegmentByte, perByte, perSegment: largest(messages) / stripes, stripes };
}

/** Of `laps` times round a ring, with a stripe for each member, and with `tail` local hops before and after. */
export function profileOfRing(
  placement: Placement,
  { links }: CostModel,
  ring: readonly number[],
  laps: number,
  tail = 0,
): Profile {
  const hops = ring.map((rank, index) => links[placement.linkBetween(rank, ring[(index + 1) % ring.length])]);
  const share = (laps * (ring.length - 1)) / ring.length;
  const sum = (cost: (link: typeof links.local) => number): number =>
    share * hops.reduce((total, link) => total + cost(link), 0) + 2 * tail * cost(links.local);
  return {
    latency: sum((link) => link.latency + link.perMessage),
    perSegmentByte: sum((link) => link.perByte),
    perByte: share * largest(hops.map((link) => link.perByte)),
    perSegment: share * largest(hops.map((link) => link.perMessage)),
    stripes: ring.length,
    startsEverywhere: true,
  };
}

/** Of a stripe for each member, which goes once round the ring of each site and crosses to each other site once. */
export function profileOfSiteRings(placement: Placement, model: CostModel): Profile {
  const sites = placement.sites(0);
  const rings = sites.map((ring) => profileOfRing(placement, model, ring, 1));
  const slowest = rings.reduce((one, other) => (other.latency > one.latency ? other : one));
  if (sites.length === 1) return slowest;
  const { far } = model.links;
  const outside = 1 - Math.min(...sites.map(({ length }) => length)) / placement.size;
  return {
    latency: slowest.latency + far.latency + (sites.length - 1) * far.perMessage,
    perSegmentByte: slowest.perSegmentByte + (sites.length - 1) * far.perByte,
    perByte: Math.max(slowest.perByte, outside * far.perByte),
    perSegment: Math.max(slowest.perSegment, far.perMessage),
    stripes: placement.size,
  };
}

function longestPath(parents: Parents, hop: (rank: number, parent: number) => number): number {
  const lengths = Float64Array.from(parents, (parent) => (parent < 0 ? 0 : -1));
  const unknown: number[] = [];
  for (let rank = 0; rank < parents.length; rank++) {
    for (let at = rank; lengths[at] < 0; at = parents[at]) unknown.push(at);
    for (let at = unknown.pop(); at !== undefined; at = unknown.pop()) {
      lengths[at] = lengths[parents[at]] + hop(at, parents[at]);
    }
  }
  return largest(lengths);
}

function largest(values: Iterable<number>): number {
  let most = 0;
  for (const value of values) if (value > most) most = value;
  return most;
}
