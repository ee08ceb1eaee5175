export { matchesLocation, normalizeLocation } from './location.ts';
