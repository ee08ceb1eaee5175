import { expect, test } from 'vitest';
import { chooseWaitMode, SpinBackoff } from './spin-policy.ts';

const NO_QUOTA = Number.POSITIVE_INFINITY;

test.each([
  [2, 2, NO_QUOTA, 'spin'],
  [3, 2, NO_QUOTA, 'yield'],
  [9, 2, NO_QUOTA, 'sleep'],
  [2, 64, 2, 'spin'],
  [3, 64, 2, 'sleep'],
  [2, 64, 1.5, 'sleep'],
])('%i members on %i cores, with a quota of %d, %s', (members, cores, quota, mode) => {
  expect(chooseWaitMode(members, cores, quota)).toBe(mode);
});

test('polls in vain become rare, and a few that succeed bring polling back', () => {
  const backoff = new SpinBackoff();
  const pollsIn = (waits: number, outcome: 'failed' | 'succeeded') =>
    Array.from({ length: waits }).filter(() => backoff.allowsPolling() && !backoff[outcome]()).length;
  expect(pollsIn(10_000, 'failed')).toBeLessThan(25);
  expect(pollsIn(2_000, 'succeeded')).toBeGreaterThan(900);
});
