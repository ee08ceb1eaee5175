import { listNames, matchesLocation, ShoalError } from '@shoal/base';
import type { EvaluatorRequest } from '../types.ts';

export interface LocatedHost {
  readonly host: string;
  readonly location: string;
}

/** Spreads evaluators evenly over the hosts that their request allows. */
export class HostBalancer {
  private readonly loads: number[];
  private readonly indexOf = new Map<string, number>();
  private readonly lostHosts = new Set<string>();

  constructor(private readonly locatedHosts: readonly LocatedHost[]) {
    this.loads = locatedHosts.map(() => 0);
  }

  place(evaluatorIds: readonly string[], { locations, hosts }: EvaluatorRequest): LocatedHost[] {
    const { locatedHosts, loads } = this;
    const allowed = [...locatedHosts.keys()].filter((index) => {
      const { host, location } = locatedHosts[index];
      return (
        (hosts?.includes(host) ?? true) && (locations?.some((pattern) => matchesLocation(pattern, location)) ?? true)
      );
    });
    if (allowed.length === 0) {
      const wanted = [hosts && `on ${hosts.join(' or ')}`, locations && `at ${locations.join(' or ')}`].filter(Boolean);
      const known = [...new Set(locatedHosts.map(({ host, location }) => `${host} at ${location}`))];
      throw new ShoalError(
        'UNPLACEABLE',
        `no evaluator can start ${wanted.join(' and ')}: there is only ${listNames(known)}`,
      );
    }
    // A host that was lost gets another chance only when no other will do.
    const healthy = allowed.filter((index) => !this.lostHosts.has(locatedHosts[index].host));
    const candidates = healthy.length > 0 ? healthy : allowed;
    return evaluatorIds.map((id) => {
      const chosen = candidates.reduce((best, index) => (loads[index] < loads[best] ? index : best));
      loads[chosen]++;
      this.indexOf.set(id, chosen);
      return locatedHosts[chosen];
    });
  }

  hostOf(evaluatorId: string): string | undefined {
    return this.locatedHosts[this.indexOf.get(evaluatorId) ?? -1]?.host;
  }

  release(evaluatorId: string): void {
    const index = this.indexOf.get(evaluatorId);
    if (index !== undefined) this.loads[index]--;
    this.indexOf.delete(evaluatorId);
  }

  /** Returns the evaluators that were on the host. */
  lose(host: string): string[] {
    this.lostHosts.add(host);
    return [...this.indexOf.keys()].filter((id) => this.hostOf(id) === host);
  }
}
