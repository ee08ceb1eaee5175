import { ShoalError } from '@shoal/wire';

const ANY = '*';

/** The segments of a location or pattern. A trailing `*` adds nothing, since a pattern covers all that lies below it. */
export function segmentsOf(text: string): string[] {
  if (typeof text !== 'string') {
    throw new ShoalError('INVALID_ARGUMENT', `Expected a location such as '/dc1/rack2', got ${typeof text}`);
  }
  const segments = text
    .split('/')
    .map((segment) => segment.trim())
    .filter((segment) => segment !== '');
  if (segments.some((segment) => segment !== ANY && segment.includes(ANY))) {
    throw new ShoalError('INVALID_ARGUMENT', `In location '${text}', * must be a whole segment, as in '/dc1/*'`);
  }
  while (segments.at(-1) === ANY) segments.pop();
  return segments;
}

/** An evaluator's location in its one spelling: `dc1/rack2/` becomes `/dc1/rack2`, and the empty text `/`. */
export function normalizeLocation(text: string): string {
  const segments = segmentsOf(text);
  if (segments.includes(ANY)) {
    throw new ShoalError('INVALID_ARGUMENT', `Expected one place such as '/dc1/rack2', got the pattern '${text}'`);
  }
  return `/${segments.join('/')}`;
}

/** `matchesLocation` for callers that compare the same locations many times. */
export function matchesSegments(pattern: readonly string[], location: readonly string[]): boolean {
  return pattern.length <= location.length && pattern.every((segment, i) => segment === ANY || segment === location[i]);
}

/** Whether `location` is at or below `pattern`, by whole segments: `/dc1` covers `/dc1/rack2` but not `/dc10`. */
export function matchesLocation(pattern: string, location: string): boolean {
  return matchesSegments(segmentsOf(pattern), segmentsOf(location));
}
