/** Asks for evaluators where partitions are. It knows a runtime only by what `allocate` grants or refuses. */
import {
  type CallOptions,
  getOrInsert,
  listNames,
  matchesLocation,
  patternsMatching,
  ShoalError,
  watchCall,
} from '@shoal/base';
import type { Driver, Evaluator, EvaluatorRequest } from '@shoal/driver';
import { counted } from '@shoal/status';
import type { PackedPartition } from './partitions.ts';

/** How long to wait for evaluators that would be better, when others would do. */
export const PREFERENCE_MS = 10_000;

export type Constraints = Omit<EvaluatorRequest, 'count'>;

/** Partitions that want the same place, and how many evaluators they get there. */
export interface Demand {
  readonly location: string;
  readonly hosts: readonly string[];
  readonly indices: number[];
  size: number;
  count: number;
}

/** The partitions that none of `evaluators` may hold. */
export function unplaceableOn(
  partitions: readonly PackedPartition[],
  evaluators: readonly Evaluator[],
): PackedPartition[] {
  const reached = new Set(evaluators.flatMap(({ location }) => patternsMatching(location)));
  return partitions.filter(({ location }) => !reached.has(location));
}

/** The locations with none below them. An evaluator in each serves all the wider ones too. */
export function narrowestLocations(partitions: readonly PackedPartition[]): string[] {
  const locations = [...new Set(partitions.map(({ location }) => location))];
  const wider = new Set(locations.flatMap((location) => patternsMatching(location).slice(1)));
  return locations.filter((location) => !wider.has(location));
}

/** One evaluator for each narrowest location, even beyond `count`. The rest go by size (Sainte-Laguë). */
export function planDemands(partitions: readonly PackedPartition[], count: number): Demand[] {
  const byPlace = new Map<string, Demand>();
  for (const { index, location, hosts, size } of partitions) {
    const key = JSON.stringify([location, hosts.toSorted()]);
    const demand = getOrInsert(byPlace, key, () => ({ location, hosts, indices: [], size: 0, count: 0 }));
    demand.indices.push(index);
    demand.size += size;
  }
  const unserved = new Set(narrowestLocations(partitions));
  const spare = count - unserved.size;
  const bySize = [...byPlace.values()].sort((a, b) => b.size - a.size);
  for (const demand of bySize) if (unserved.delete(demand.location)) demand.count = 1;
  const demands = bySize.filter((demand, rank) => demand.count > 0 || rank < count);
  const quotient = (demand: Demand): number => demand.size / (demand.count + 0.5);
  for (let given = 0; given < spare; given++) {
    const unsaturated = demands.filter((demand) => demand.count < demand.indices.length);
    const candidates = unsaturated.length > 0 ? unsaturated : demands;
    candidates.reduce((best, demand) => (quotient(demand) > quotient(best) ? demand : best)).count++;
  }
  // The narrowest locations ask first, so that a runtime spreads the others around them.
  const depth = ({ location }: Demand): number => patternsMatching(location).length;
  return demands.filter((demand) => demand.count > 0).sort((a, b) => depth(b) - depth(a));
}

/** All or nothing. The evaluators come in the order of their first partitions. */
export async function allocateNear(
  driver: Pick<Driver, 'allocate'>,
  demands: readonly Demand[],
  constraints: Constraints,
  limits: CallOptions,
): Promise<Evaluator[]> {
  const failure = new AbortController();
  const fail = (error: unknown): void => failure.abort(limits.signal?.reason ?? error);
  const unwatch = watchCall(limits, () => 'waiting for one', fail);
  const grants = await Promise.all(
    demands.map(async (demand) => {
      const evaluators = await allocateFor(driver, demand, constraints, failure.signal).catch(fail);
      return { first: demand.indices[0], evaluators: evaluators ?? [] };
    }),
  );
  unwatch();
  const evaluators = grants.sort((a, b) => a.first - b.first).flatMap((grant) => grant.evaluators);
  if (!failure.signal.aborted) return evaluators;
  await Promise.all(evaluators.map((evaluator) => evaluator.close()));
  throw failure.signal.reason;
}

async function allocateFor(
  driver: Pick<Driver, 'allocate'>,
  { location, hosts, indices, count }: Demand,
  constraints: Constraints,
  signal: AbortSignal,
): Promise<Evaluator[]> {
  const unplaceable = (problem: string): ShoalError => {
    const which = `${counted(indices.length, 'partition')} at ${location} (${listNames(indices.map(String))})`;
    return new ShoalError('UNPLACEABLE', `cannot place ${which}: ${problem}`);
  };
  const locations = (constraints.locations ?? ['/']).flatMap((allowed) => {
    if (matchesLocation(location, allowed)) return [allowed];
    return matchesLocation(allowed, location) ? [location] : [];
  });
  if (locations.length === 0)
    throw unplaceable(`the locations option allows only ${listNames(constraints.locations ?? [])}`);
  const request = { ...constraints, count, locations, signal };
  const preferredHosts = hosts.filter((host) => constraints.hosts?.includes(host) ?? true);
  if (preferredHosts.length > 0) {
    // A copy's host is only preferred: whatever is wrong with it, another will do.
    const near = await driver
      .allocate({ ...request, hosts: preferredHosts, timeoutMs: PREFERENCE_MS })
      .catch(() => undefined);
    if (near) return near;
    signal.throwIfAborted();
  }
  return driver.allocate(request).catch((error: ShoalError) => {
    throw error.code === 'UNPLACEABLE' ? unplaceable(error.message) : error;
  });
}
