import { expect, test } from 'vitest';
import { matchesLocation, normalizeLocation } from './location.ts';

test.each([
  ['dc1/r1', '/dc1/r1'],
  ['/dc1//r1/', '/dc1/r1'],
  ['/dc1/*', '/dc1'],
  ['*', '/'],
  ['', '/'],
  [undefined, '/'],
])('%j is spelled %s', (text, normal) => {
  expect(normalizeLocation(text)).toBe(normal);
});

test.each([
  ['/dc1/*', '/dc1/room1/r1', true],
  ['dc1/', '/dc1', true],
  ['*', '/', true],
  ['/dc1/*', '/dc10/r1', false],
  ['/dc1/r1', '/dc1', false],
])('%s matches %s: %s', (pattern, location, matches) => {
  expect(matchesLocation(pattern, location)).toBe(matches);
});

test.each(['/dc*', '/*/r1', 7])('%j is refused', (pattern) => {
  expect(() => matchesLocation(pattern, '/dc1')).toThrow(expect.objectContaining({ code: 'INVALID_ARGUMENT' }));
});
