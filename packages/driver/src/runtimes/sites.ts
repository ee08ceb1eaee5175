import { listNames, matchesLocation, ShoalError } from '@shoal/base';
import type { EvaluatorRequest } from '../types.ts';

export interface Site {
  readonly host: string;
  readonly location: string;
}

/** Spreads evaluators evenly over the sites that their request allows. */
export class Sites {
  private readonly loads: number[];
  private readonly siteOf = new Map<string, number>();
  private readonly lostHosts = new Set<string>();

  constructor(private readonly sites: readonly Site[]) {
    this.loads = sites.map(() => 0);
  }

  place(evaluatorIds: readonly string[], { locations, hosts }: EvaluatorRequest): Site[] {
    const { sites, loads } = this;
    const allowed = [...sites.keys()].filter((index) => {
      const { host, location } = sites[index];
      return (
        (hosts?.includes(host) ?? true) && (locations?.some((pattern) => matchesLocation(pattern, location)) ?? true)
      );
    });
    if (allowed.length === 0) {
      const wanted = [hosts && `on ${hosts.join(' or ')}`, locations && `at ${locations.join(' or ')}`].filter(Boolean);
      const known = [...new Set(sites.map(({ host, location }) => `${host} at ${location}`))];
      throw new ShoalError(
        'UNPLACEABLE',
        `no evaluator can start ${wanted.join(' and ')}: there is only ${listNames(known)}`,
      );
    }
    // A host that was lost gets another chance only when no other will do.
    const healthy = allowed.filter((index) => !this.lostHosts.has(sites[index].host));
    const candidates = healthy.length > 0 ? healthy : allowed;
    return evaluatorIds.map((id) => {
      const chosen = candidates.reduce((best, index) => (loads[index] < loads[best] ? index : best));
      loads[chosen]++;
      this.siteOf.set(id, chosen);
      return sites[chosen];
    });
  }

  hostOf(evaluatorId: string): string | undefined {
    return this.sites[this.siteOf.get(evaluatorId) ?? -1]?.host;
  }

  release(evaluatorId: string): void {
    const index = this.siteOf.get(evaluatorId);
    if (index !== undefined) this.loads[index]--;
    this.siteOf.delete(evaluatorId);
  }

  /** Returns the evaluators that were on the host. */
  lose(host: string): string[] {
    this.lostHosts.add(host);
    return [...this.siteOf.keys()].filter((id) => this.hostOf(id) === host);
  }
}
