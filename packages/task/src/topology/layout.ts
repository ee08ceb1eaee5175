import type { Contact } from '../transport/network.ts';
import { Placement } from './placement.ts';

/** The shape that values take: chosen for each call, a star around the root, a line, or a tree of `fanOut`. */
export type Topology = 'auto' | 'flat' | 'chain' | { fanOut: number };

/** One member's place among the members of one epoch. */
export interface Layout {
  readonly placement: Placement;
  readonly rank: number;
  readonly hasThreads: boolean;
}

type Place = Pick<Contact, 'location' | 'machine'>;

/** Groups and epochs with the same members share one placement, and the trees that it has cached. */
let latest: { readonly contacts: readonly Place[]; readonly placement: Placement } | undefined;

export function layoutOf(contacts: readonly Contact[], rank: number): Layout {
  const isAt = ({ location, machine }: Place, index: number): boolean =>
    location === contacts[index].location && machine === contacts[index].machine;
  if (latest?.contacts.length !== contacts.length || !latest.contacts.every(isAt)) {
    const places = contacts.map(({ location, machine }) => {
      const [site = '', ...within] = location.split('/').filter(Boolean);
      return [site, ...within, `/${machine}`];
    });
    const copies = contacts.map(({ location, machine }) => ({ location, machine }));
    latest = { contacts: copies, placement: new Placement(places) };
  }
  return { placement: latest.placement, rank, hasThreads: contacts[0].thread !== undefined };
}
