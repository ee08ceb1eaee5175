import { describe, expect, test } from 'vitest';
import { Random } from './random.ts';
import { placesOf } from './timing.ts';
import { measure } from './traffic.ts';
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
      const { frames } = await measure('broadcast', places, valueBytes, { root });
      const contacts = places.map((place, rank) => ({ ...place, evaluatorId: `e${rank}` }));

      for (const [level, domainOf] of Object.entries(DOMAINS)) {
        const entered = new Map();
        for (const { from, to, bytes } of frames) {
          if (domainOf(from) !== domainOf(to)) entered.set(domainOf(to), (entered.get(domainOf(to)) ?? 0) + bytes);
        }
        const others = contacts.map(domainOf).filter((domain) => domain !== domainOf(contacts[root]));
        expect(new Set(entered.keys()), level).toEqual(new Set(others));
        // The few bytes more announce a large value.
        for (const bytes of entered.values()) expect(bytes - valueBytes, level).toBe(valueBytes > 64 ? 7 : 0);
      }
    },
  );
});

test('a large allReduce sends 2(n - 1)/n of the array from each member of a host', async () => {
  const valueBytes = 7 * 128 * 1024;
  const { busiest } = await measure('allReduce', placesOf(7, { perHost: 7 }), valueBytes);
  expect(busiest).toBe((2 * 6 * valueBytes) / 7);
});

test('an allToAll sends no tiny frames, whatever it is told of the links', async () => {
  const tuning = { links: { network: { megabits: 1, latencyMs: 0.0001 } } };
  const { frames } = await measure('allToAll', placesOf(3, { perHost: 1 }), 3 * 2 ** 16, { tuning });
  expect(new Set(frames.map(({ bytes }) => bytes))).toEqual(new Set([2 ** 14]));
});

test('small values take few steps', async () => {
  const stepsOf = async (kind, members, perHost, bytes = 8) =>
    (await measure(kind, placesOf(members, { perHost }), bytes)).steps;
  expect(await stepsOf('allReduce', 2, 1)).toBe(1);
  expect(await stepsOf('allReduce', 7, 7)).toBe(1);
  // One step among 8 hosts, and one among the 8 members of each.
  expect(await stepsOf('broadcast', 64, 8)).toBe(2);
  expect(await stepsOf('allGather', 64, 1)).toBe(3);
  expect(await stepsOf('allToAll', 64, 1, 8 * 64)).toBe(3);
});
