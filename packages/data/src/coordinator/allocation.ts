/** Asks for evaluators where partitions are. It knows a runtime only by what `allocate` grants or refuses. */
import { listNames, matchesLocation, patternsMatching, ShoalError } from '@shoal/base';
import type { Driver, Evaluator, EvaluatorRequest } from '@shoal/driver';
import { counted } from '@shoal/driver';
import type { Piece } from './generation.ts';

/** How long to wait for evaluators that would be better, when others would do. */
export const PREFERENCE_MS = 10_000;

export type Terms = Omit<EvaluatorRequest, 'count'>;

/** Partitions that want the same place, and how many evaluators they get there. */
export interface Claim {
  readonly location: string;
  readonly hosts: readonly string[];
  readonly indices: number[];
  size: number;
  count: number;
}

/** The partitions that none of `evaluators` may hold. */
export function beyondReach(pieces: readonly Piece[], evaluators: readonly Evaluator[]): Piece[] {
  const reached = new Set(evaluators.flatMap(({ location }) => patternsMatching(location)));
  return pieces.filter(({ location }) => !reached.has(location));
}

/** The locations with none below them. An evaluator in each serves all the wider ones too. */
export function narrowestLocations(pieces: readonly Piece[]): string[] {
  const locations = [...new Set(pieces.map(({ location }) => location))];
  const wider = new Set(locations.flatMap((location) => patternsMatching(location).slice(1)));
  return locations.filter((location) => !wider.has(location));
}

/** One evaluator for each narrowest location, even beyond `count`. The rest go where each relieves the most. */
export function planClaims(pieces: readonly Piece[], count: number): Claim[] {
  const byPlace = new Map<string, Claim>();
  for (const { index, location, hosts, size } of pieces) {
    const key = JSON.stringify([location, hosts.toSorted()]);
    const claim = byPlace.get(key) ?? { location, hosts, indices: [], size: 0, count: 0 };
    byPlace.set(key, claim);
    claim.indices.push(index);
    claim.size += size;
  }
  const unserved = new Set(narrowestLocations(pieces));
  const spare = count - unserved.size;
  const bySize = [...byPlace.values()].sort((a, b) => b.size - a.size);
  for (const claim of bySize) if (unserved.delete(claim.location)) claim.count = 1;
  const claims = bySize.filter((claim, rank) => claim.count > 0 || rank < count);
  for (let given = 0; given < spare; given++) {
    const hungry = claims.filter((claim) => claim.count < claim.indices.length);
    const relief = (claim: Claim): number => claim.size / (claim.count + 0.5);
    (hungry.length > 0 ? hungry : claims).reduce((best, claim) => (relief(claim) > relief(best) ? claim : best))
      .count++;
  }
  // Those with the least choice ask first, so that a runtime spreads the others around them.
  const depth = ({ location }: Claim): number => patternsMatching(location).length;
  return claims.filter((claim) => claim.count > 0).sort((a, b) => depth(b) - depth(a));
}

/** All or nothing. The evaluators come in the order of their first partitions. */
export async function allocateNear(
  driver: Pick<Driver, 'allocate'>,
  claims: readonly Claim[],
  terms: Terms,
  signal: AbortSignal,
): Promise<Evaluator[]> {
  const failure = new AbortController();
  const either = AbortSignal.any([signal, failure.signal]);
  const grants = await Promise.all(
    claims.map(async (claim) => {
      const evaluators = await allocateFor(driver, claim, terms, either).catch((error) => failure.abort(error));
      return { first: claim.indices[0], evaluators: evaluators ?? [] };
    }),
  );
  const evaluators = grants.sort((a, b) => a.first - b.first).flatMap((grant) => grant.evaluators);
  if (!either.aborted) return evaluators;
  await Promise.all(evaluators.map((evaluator) => evaluator.close()));
  throw either.reason;
}

async function allocateFor(
  driver: Pick<Driver, 'allocate'>,
  { location, hosts, indices, count }: Claim,
  terms: Terms,
  signal: AbortSignal,
): Promise<Evaluator[]> {
  const unplaceable = (problem: string): ShoalError => {
    const which = `${counted(indices.length, 'partition')} at ${location} (${listNames(indices.map(String))})`;
    return new ShoalError('UNPLACEABLE', `cannot place ${which}: ${problem}`);
  };
  const locations = (terms.locations ?? ['/']).flatMap((allowed) => {
    if (matchesLocation(location, allowed)) return [allowed];
    return matchesLocation(allowed, location) ? [location] : [];
  });
  if (locations.length === 0) throw unplaceable(`the locations option allows only ${listNames(terms.locations ?? [])}`);
  const request = { ...terms, count, locations, signal };
  const homes = hosts.filter((host) => terms.hosts?.includes(host) ?? true);
  if (homes.length > 0) {
    // A copy's host is only preferred: whatever is wrong with it, another will do.
    const near = await driver.allocate({ ...request, hosts: homes, timeoutMs: PREFERENCE_MS }).catch(() => undefined);
    if (near) return near;
    signal.throwIfAborted();
  }
  return driver.allocate(request).catch((error: ShoalError) => {
    throw error.code === 'UNPLACEABLE' ? unplaceable(error.message) : error;
  });
}
