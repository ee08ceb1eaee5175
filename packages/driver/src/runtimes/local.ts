import { checkOptionNames, invalid, normalizeLocation } from '@shoal/base';
import type { Runtime } from './runtime.ts';

/** Evaluators on this machine. With `locations`, they take those in turn, as if they were on different hosts. */
export function local(options: { locations?: readonly string[] } = {}): Runtime {
  checkOptionNames(options, ['locations']);
  const { locations = ['/'] } = options;
  if (!Array.isArray(locations) || locations.length === 0) throw invalid('locations', 'a non-empty array', locations);
  const normalized = locations.map((location) => normalizeLocation(location));
  return {
    exposed: false,
    open: async (context) => (await import('./local-provider.ts')).provideLocally(normalized, context),
  };
}
