import { groupBy } from '@shoal/base';
import type { Contact } from '../transport/network.ts';

type Place = Pick<Contact, 'location' | 'host' | 'machine'>;

/**
 * By rank, the buddy that keeps the second copy of its state: always in another failure domain, and in a group of one
 * the member itself. With the largest domain first, a shift by its size takes every rank out of its own. Each member
 * then keeps one copy, unless that domain has more than half of them, when the others share its copies evenly.
 */
export function buddiesOf(places: readonly Place[]): number[] {
  if (places.length === 1) return [0];
  const domains = failureDomains(places).sort((left, right) => right.length - left.length);
  const order = domains.flat();
  const largest = domains[0].length;
  const rest = order.length - largest;
  const buddies: number[] = [];
  for (const [position, rank] of order.entries()) {
    const shifted = position < largest ? largest + (position % rest) : (position + largest) % order.length;
    buddies[rank] = order[largest > rest && position >= largest ? position - largest : shifted];
  }
  return buddies;
}

/** The ranks that may fail together: those of a rack, or else of a host, or else of a worker, or else each alone. */
function failureDomains(places: readonly Place[]): number[][] {
  const by = (keyOf: (place: Place) => string): number[][] => [
    ...groupBy([...places.keys()], (rank) => keyOf(places[rank])).values(),
  ];
  const hostOf = ({ host, machine }: Place): string => host ?? machine;
  const hosts = by(hostOf);
  // Where one of several hosts has two locations, another location need not be another host.
  const hostsAreInRacks =
    hosts.length === 1 || by((place) => `${hostOf(place)}\0${place.location}`).length === hosts.length;
  const racks = hostsAreInRacks ? by(({ location }) => location) : [];
  const workers = by(({ machine }) => machine);
  return [racks, hosts, workers].find(({ length }) => length > 1) ?? places.map((_, rank) => [rank]);
}
