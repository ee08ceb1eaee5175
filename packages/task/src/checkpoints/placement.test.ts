import { expect, test } from 'vitest';
import { buddiesOf } from './placement.ts';

const HOSTS = [
  { location: '/rack1', host: 'a', machine: 'a1' },
  { location: '/rack1', host: 'a', machine: 'a2' },
  { location: '/rack1', host: 'b', machine: 'b1' },
  { location: '/rack2', host: 'c', machine: 'c1' },
  { location: '/rack3', host: 'd', machine: 'd1' },
];

test('in every placement of up to 5 members, a buddy is as far away as any member, and copies are spread evenly', () => {
  const wrong = [];
  for (let size = 2; size <= 5; size++) {
    for (let code = 0; code < HOSTS.length ** size; code++) {
      const places = [...code.toString(HOSTS.length).padStart(size, '0')].map((digit) => HOSTS[digit]);
      const buddies = buddiesOf(places);
      const level = ['location', 'host', 'machine'].find((key) =>
        places.some((place) => place[key] !== places[0][key]),
      );
      const domains = places.map((place, rank) => (level ? place[level] : rank));
      const largest = Math.max(...domains.map((domain) => domains.filter((other) => other === domain).length));
      const load = Math.max(...buddies.map((buddy) => buddies.filter((other) => other === buddy).length));
      const isApart = places.every((_, rank) => buddies[rank] in places && domains[buddies[rank]] !== domains[rank]);
      if (!isApart || load > Math.ceil(largest / (size - largest))) wrong.push({ places, buddies });
    }
  }
  expect(wrong).toEqual([]);
});

test('another host counts for more than another location on the same host', () => {
  const places = [HOSTS[0], { ...HOSTS[0], location: '/rack2' }, HOSTS[2]];
  expect(buddiesOf(places)).toEqual([2, 2, 0]);
});
