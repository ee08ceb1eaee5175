import { describe, expect, test } from 'vitest';
import { Random } from './random.ts';
import { measure, regularPlaces } from './traffic.ts';
import type { Place } from './world.ts';

const DOMAINS = {
  'data centre': ({ location }: Place) => location.split('/')[1],
  rack: ({ location }: Place) => location,
  host: ({ machine }: Place) => machine,
  member: (place: Place) => (place as { evaluatorId?: string }).evaluatorId,
};

describe.each([
  ['small', 64],
  ['large', 512 * 1024],
])('a %s broadcast', (_, valueBytes) => {
  test.each([1, 2, 3, 4, 5])(
    'enters each host, rack and data centre once, however ranks lie (seed %i)',
    async (seed) => {
      const random = new Random(seed);
      const places = Array.from({ length: 29 }, () => {
        const location = `/dc${random.between(1, 3)}/rack${random.between(1, 2)}`;
        return { location, machine: `${location}:${random.between(1, 2)}` };
      });
      const root = random.between(0, places.length - 1);
      const { frames, busiest } = await measure('broadcast', places, valueBytes, { root });
      const contacts = places.map((place, rank) => ({ ...place, evaluatorId: `e${rank}` }));

      for (const [level, domainOf] of Object.entries(DOMAINS)) {
        const entered = new Map();
        for (const { from, to, bytes } of frames) {
          if (domainOf(from) !== domainOf(to)) entered.set(domainOf(to), (entered.get(domainOf(to)) ?? 0) + bytes);
        }
        const others = contacts.map(domainOf).filter((domain) => domain !== domainOf(contacts[root]));
        expect(entered, level).toEqual(new Map(others.map((domain) => [domain, valueBytes])));
      }
      // In a chain nobody sends the value twice. In a tree somebody does.
      expect(busiest === valueBytes).toBe(valueBytes > 64);
    },
  );
});

test('a large allReduce sends 2(n - 1)/n of the array from each member of a host', async () => {
  const valueBytes = 7 * 128 * 1024;
  const { busiest } = await measure('allReduce', regularPlaces(7), valueBytes);
  // The few bytes more are the lengths that members agree on first.
  expect(busiest - (2 * 6 * valueBytes) / 7).toBeGreaterThanOrEqual(0);
  expect(busiest - (2 * 6 * valueBytes) / 7).toBeLessThan(64);
});

test('small values take few steps', async () => {
  expect((await measure('allReduce', regularPlaces(2), 8)).steps).toBe(1);
  expect((await measure('allReduce', regularPlaces(7), 8)).steps).toBe(1);
  // Two steps among 8 hosts, and three among the 8 members of one.
  expect((await measure('broadcast', regularPlaces(64), 8)).steps).toBe(5);
});
