import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ALGORITHMS } from './algorithms.ts';
import { KINDS } from './plan.ts';
import { simulate } from './simulate.ts';

test('2,000 seeds agree with the model, and reach every operator, algorithm and way to fail', async () => {
  const outcomes = new Set<string>();
  for (let seed = 1; seed <= 2000; seed++) {
    for (const outcome of (await simulate(seed)).tally.keys()) outcomes.add(outcome);
    await setImmediate();
  }
  const codes = [
    'ABORTED',
    'GROUP_BROKEN',
    'GROUP_ENDED',
    'MEMBER_FAILED',
    'MEMBER_FINISHED',
    'SHAPE_MISMATCH',
    'INVALID_ARGUMENT',
  ];
  const linkFaults = ['cut', 'reset', 'silence', 'unacknowledged'];
  expect([...outcomes]).toEqual(
    expect.arrayContaining([
      ...KINDS,
      ...codes,
      'STALE_GROUP',
      'regroup',
      'split',
      'replacement',
      'restart',
      ...linkFaults,
    ]),
  );
  expect([...outcomes]).toEqual(expect.arrayContaining(ALGORITHMS.map((name) => `${name}, with faults`)));
}, 180_000);

test('groups wider than any fan-out agree with the model', async () => {
  for (let seed = 1; seed <= 10; seed++) expect((await simulate(seed, 40)).problems).toEqual([]);
});

test('a seed replays exactly', async () => {
  const digests = async () => {
    const found = [];
    for (let seed = 1; seed <= 30; seed++) found.push((await simulate(seed)).digest);
    return found;
  };
  const first = await digests();
  expect(await digests()).toEqual(first);
  expect(new Set(first).size).toBeGreaterThan(20);
});
