import { ShoalError } from './errors.ts';

/** The segments of a location or pattern. A trailing `*` adds nothing, since a pattern covers all that lies below it. */
function segmentsOf(text: string): string[] {
  if (typeof text !== 'string') {
    throw new ShoalError('INVALID_ARGUMENT', `Expected a location such as '/dc1/rack2', got ${typeof text}`);
  }
  const segments = text
    .split('/')
    .map((segment) => segment.trim())
    .filter((segment) => segment !== '');
  while (segments.at(-1) === '*') segments.pop();
  if (segments.some((segment) => segment.includes('*'))) {
    throw new ShoalError('INVALID_ARGUMENT', `In location '${text}', * must be the whole last segment, as in '/dc1/*'`);
  }
  return segments;
}

/** A location in its one spelling: `dc1/rack2/` becomes `/dc1/rack2`, and no location at all `/`. */
export function normalizeLocation(text = '/'): string {
  return `/${segmentsOf(text).join('/')}`;
}

/** Every normalised pattern that matches `location`, from the location itself up to `/`. */
export function patternsMatching(location: string): string[] {
  const segments = segmentsOf(location);
  return [...segments.map((_, dropped) => `/${segments.slice(0, segments.length - dropped).join('/')}`), '/'];
}

/** Whether `location` is at or below `pattern`, by whole segments: `/dc1` covers `/dc1/rack2` but not `/dc10`. */
export function matchesLocation(pattern: string, location: string): boolean {
  return patternsMatching(location).includes(normalizeLocation(pattern));
}
