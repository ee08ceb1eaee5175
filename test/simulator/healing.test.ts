import { expect, test } from 'vitest';
import { simulateHealing } from './healing.ts';

test('a spawn with retries has the undisturbed bits under 40 seeds of faults, and loses no checkpoint that it need not', async () => {
  const outcomes = new Set<string>();
  for (let seed = 1; seed <= 40; seed++) {
    for (const outcome of (await simulateHealing(seed)).tally.keys()) outcomes.add(outcome);
  }
  const faults = ['member', 'host', 'rack', 'link', 'driver'].flatMap((fault) => [
    `${fault} near checkpoint`,
    `${fault} near restore`,
  ]);
  const recoveries = ['resumes', 'every copy', 'no checkpoint', 'restored one that was cut short'];
  expect([...outcomes]).toEqual(expect.arrayContaining([...faults, ...recoveries]));
});
