import { expect, test } from 'vitest';
import { problemOfEvent } from './problems.ts';

test.each([
  ['run', undefined],
  ['run-native', undefined],
  ['of-the-user', 'wait'],
])('a Pod that waits for the Secret %s has the problem %s', (secret, kind) => {
  const message = `MountVolume.SetUp failed for volume "shoal" : secret "${secret}" not found`;
  const event = { involvedObject: { kind: 'Pod', name: 'run-abcde' }, reason: 'FailedMount', message };
  expect(problemOfEvent(event, 'run')?.kind).toBe(kind);
});
