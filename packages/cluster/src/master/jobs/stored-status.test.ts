import { decode } from '@shoal/codec';
import type { GroupStatus, JobStatus } from '@shoal/status';
import { expect, test } from 'vitest';
import { LIMITS } from '../../limits.ts';
import { encodeStatus } from './stored-status.ts';

const TRAFFIC = { rounds: 7, bytes: 9, roundsPerSecond: 1, bytesPerSecond: 2 };

function groupOf(size: number, name = 'g'): GroupStatus {
  const member = { taskId: 'task', evaluatorId: 'evaluator-1', host: 'n1', state: 'running', waitShare: 0.5 } as const;
  const members = Array(size).fill(member);
  return { ...TRAFFIC, id: 1, name, state: 'running', size, filled: size, members, operators: [] };
}

function stored(groups: GroupStatus[]): JobStatus {
  const bytes = encodeStatus({
    ...TRAFFIC,
    ...{ elapsedMs: 1, final: false, losses: [], hosts: [], history: [], groups, moreGroups: 1, forgottenGroups: 0 },
    evaluators: { ready: 2, starting: 1, peak: 3 },
    tasks: { running: 2, completed: 1, failed: 1, stopped: 1 },
  }) as Uint8Array;
  expect(bytes.length).toBeLessThanOrEqual(LIMITS.statusBytes);
  return decode(bytes) as JobStatus;
}

test('what is kept has the totals, and nothing that runs', () => {
  const atRest = { ...TRAFFIC, roundsPerSecond: 0, bytesPerSecond: 0 };
  expect(stored([groupOf(1)])).toMatchObject({
    ...atRest,
    evaluators: { ready: 0, starting: 0, peak: 3 },
    tasks: { running: 0, completed: 1, failed: 1, stopped: 3 },
    groups: [{ ...atRest, state: 'stopped', members: [{ state: 'stopped' }] }],
  });
});

test('to fit, the largest groups lose their members, and then the last groups go', () => {
  expect(stored([groupOf(4), groupOf(2048), groupOf(9)]).groups.map(({ members }) => members.length)).toEqual([
    4, 0, 9,
  ]);
  const { groups, moreGroups } = stored(Array(5).fill(groupOf(1, 'x'.repeat(30_000))));
  expect([groups.length, moreGroups]).toEqual([2, 4]);
});

test.each([undefined, {}, { groups: 3 }])('nothing is kept of %j', (status) => {
  expect(encodeStatus(status as JobStatus)).toBeUndefined();
});
