import { expect, test } from 'vitest';
import { Placement } from './placement.ts';
import { buildStripeTrees } from './stripe-trees.ts';

/** Uneven racks and hosts, in no order. */
function placementOf(size: number, racks: number, hosts: number): Placement {
  const rackOf = (rank: number) => ((rank * rank) % 101) % racks;
  return new Placement(Array.from({ length: size }, (_, rank) => ['', `r${rackOf(rank)}`, `h${(rank * 7) % hosts}`]));
}

test.each([1, 2, 3, 4, 8])('%i trees reach all, enter each rack once, and no host sends the value twice', (fanOut) => {
  for (let size = 2; size < 70; size += 3) {
    for (const isRooted of [true, false]) {
      const placement = placementOf(size, 1 + (size % 6), 2 + size);
      const { places, hostOf } = placement;
      const root = size >> 1;
      const trees = buildStripeTrees(placement, root, { fanOut, isRooted, crossesOnce: false });
      const sent = new Array(size).fill(0);
      for (const parents of trees) {
        const ranks = [...parents.keys()];
        const topOf = (rank: number) => ranks.reduce((at) => (parents[at] < 0 ? at : parents[at]), rank);
        expect([...new Set(ranks.map(topOf))]).toEqual([isRooted ? root : parents.indexOf(-1)]);
        const entries = ranks.filter((rank) => places[rank][1] !== places[parents[rank]]?.[1]);
        expect(entries.length).toBe(new Set(places.map(([, rack]) => rack)).size);
        for (const [rank, parent] of parents.entries()) {
          if (parent >= 0 && hostOf[parent] !== hostOf[rank]) sent[hostOf[parent]]++;
        }
      }
      expect(Math.max(...sent)).toBeLessThanOrEqual(fanOut);
    }
  }
});

test('two trees over 1,024 hosts are 10 deep', () => {
  const placement = new Placement(Array.from({ length: 1024 }, (_, rank) => ['', `h${rank}`]));
  for (const parents of buildStripeTrees(placement, 0, { fanOut: 2, isRooted: true, crossesOnce: false })) {
    const depthOf = (rank: number): number => (parents[rank] < 0 ? 0 : 1 + depthOf(parents[rank]));
    expect(Math.max(...Array.from(parents.keys(), depthOf))).toBe(10);
  }
});
