/**
 * The rounds in which small values reach their receivers in bundles, after Bruck's algorithm: in each round a member has
 * a few partners, whose distances grow by a constant factor, so that the number of rounds is logarithmic.
 */
import type { CostModel } from './cost-model.ts';
import { gatewaysOf } from './pipelines.ts';
import { listWith, type Placement } from './placement.ts';
import type { Tree } from './tree.ts';

export interface Round {
  /** `takes` picks values by the rank that they are sorted under: their origin in an allGather, or else their receiver. */
  readonly sends: readonly { readonly to: number; takes(rank: number): boolean }[];
  readonly sources: readonly number[];
}

export interface Rounds {
  readonly rounds: readonly Round[];
  /** The round after whose sends a member's large values may follow, without holding up others' small ones for long. */
  readonly lastOutward: number;
}

const takesAll = (): boolean => true;

/** Up each tree of a forest, among its roots, and down again. */
export function allGatherRounds(tree: Tree, rank: number, partners: number): Rounds {
  const { roots, parent, children } = tree;
  const up: Round[] = [{ sends: [], sources: children }];
  if (parent >= 0) {
    up.push({ sends: [{ to: parent, takes: takesAll }], sources: [parent] });
  } else {
    const position = roots.indexOf(rank);
    const ahead: number[] = [];
    for (const [index, root] of roots.entries()) {
      for (const member of tree.subtree(root)) ahead[member] = (index - position + roots.length) % roots.length;
    }
    const takes = (origin: number, distance: number, unit: number): boolean =>
      ahead[origin] < Math.min(unit, roots.length - distance);
    up.push(...bruckRounds(roots, position, partners, -1, takes));
  }
  const sends = children.map((to) => {
    const inside = new Set(tree.subtree(to));
    return { to, takes: (origin: number): boolean => !inside.has(origin) };
  });
  return { rounds: [...up, { sends, sources: [] }], lastOutward: up.length - 1 };
}

/** Within each site, to the receiver or to its gateway, which sends it all that the site has for it in one message. */
export function allToAllRounds(placement: Placement, model: CostModel, rank: number): Rounds {
  const sites = placement.sites(0);
  const gateways = gatewaysOf(placement);
  const ring = listWith(sites, rank);
  const position = ring.indexOf(rank);
  const partners = model.partners(placement.linkBetween(ring[0], ring[ring.length - 1]), ring.length);
  const takes = (receiver: number, distance: number, unit: number): boolean => {
    const ahead = (gateways(ring, receiver) - position + ring.length) % ring.length;
    return Math.floor(ahead / unit) % (partners + 1) === distance / unit;
  };
  const rounds = bruckRounds(ring, position, partners, 1, takes);
  const others = sites.filter((site) => site !== ring);
  if (others.length > 0) {
    const served = others.flat().filter((receiver) => gateways(ring, receiver) === position);
    rounds.push({
      sends: served.map((to) => ({ to, takes: (receiver) => receiver === to })),
      sources: others.map((site) => site[gateways(site, rank)]),
    });
  }
  return { rounds, lastOutward: rounds.length - 1 };
}

/** In a round, the partners are at the first few multiples of its `unit`. Sends go in `direction`. */
function bruckRounds(
  ring: readonly number[],
  position: number,
  partners: number,
  direction: 1 | -1,
  takes: (rank: number, distance: number, unit: number) => boolean,
): Round[] {
  const at = (offset: number): number => ring[(position + offset + ring.length) % ring.length];
  const rounds: Round[] = [];
  for (let unit = 1; unit < ring.length; unit *= partners + 1) {
    const distances = Array.from({ length: partners }, (_, index) => (index + 1) * unit).filter(
      (distance) => distance < ring.length,
    );
    rounds.push({
      sends: distances.map((distance) => ({
        to: at(direction * distance),
        takes: (rank) => takes(rank, distance, unit),
      })),
      sources: distances.map((distance) => at(-direction * distance)),
    });
  }
  return rounds;
}
