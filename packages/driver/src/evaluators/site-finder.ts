import { getOrInsert } from '@shoal/base';
import type { Contact } from '@shoal/task';
import type { TcpAddress } from '@shoal/wire';

/** Ten times a slow round trip within a data centre. */
const FAR_MS = 5;
const PREFIX = '/near-';

/** An evaluator that has just connected. */
export interface Newcomer {
  readonly host: string;
  readonly contact: Contact;
  /** Undefined if it cannot tell. */
  measureRoundTrip(address: TcpAddress, nearMs: number): Promise<number | undefined>;
}

interface Site {
  readonly location: string;
  /** The first host that was found there. */
  readonly host: string;
  readonly address: TcpAddress;
}

/**
 * Sorts hosts that were given no location into sites, by leader clustering: a host joins the first site whose first host
 * is near, or starts one. Each host is measured once a job. Only the algorithms see the result.
 */
export class SiteFinder {
  private readonly sites: Site[] = [];
  private readonly byMachine = new Map<string, Promise<string>>();

  constructor(private readonly log: (line: string) => void) {}

  /** The location that its groups are to use. */
  locate(newcomer: Newcomer): Promise<string> | undefined {
    const { location, machine, address } = newcomer.contact;
    if (location !== '/' || !address) return undefined;
    return getOrInsert(this.byMachine, machine, () => this.search(newcomer, address));
  }

  /** Takes over what an earlier driver had found. */
  restore(host: string, { location, machine, address }: Contact): void {
    if (!location.startsWith(PREFIX) || !address) return;
    this.byMachine.set(machine, Promise.resolve(location));
    if (!this.sites.some((site) => site.location === location)) this.sites.push({ location, host, address });
  }

  private async search(newcomer: Newcomer, address: TcpAddress): Promise<string> {
    const { host, contact } = newcomer;
    let nearest: { host: string; ms: number } | undefined;
    // Other hosts may add sites while this one measures.
    for (const site of this.sites) {
      const ms = await newcomer.measureRoundTrip(site.address, FAR_MS);
      if (ms === undefined || ms < FAR_MS) return site.location;
      if (!nearest || ms < nearest.ms) nearest = { host: site.host, ms };
    }
    const location = `${PREFIX}${contact.evaluatorId}`;
    this.sites.push({ location, host, address });
    if (nearest) {
      const distance = `${Math.round(nearest.ms)} ms from ${nearest.host}`;
      this.log(`${host} is a round trip of ${distance}, so it and the hosts near it count as a site of their own`);
    }
    return location;
  }
}
