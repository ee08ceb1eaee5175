import { expect, test } from 'vitest';
import { packMembers, unpackMembers } from './member-list.ts';

const membersOf = (length: number) =>
  Array.from({ length }, (_, rank) => ({
    taskId: `task-${rank}`,
    contact: { evaluatorId: `e${rank}`, machine: `machine-${rank >> 3}`, location: '/dc1/rack1' },
  }));

test.each([1, 63, 64, 1000])('a list of %i members comes back as it was', (length) => {
  expect(unpackMembers(packMembers(membersOf(length)))).toEqual(membersOf(length));
});

test('a long list costs few bytes a member', () => {
  expect(packMembers(membersOf(1000)).bytes.length).toBeLessThan(16 * 1000);
});
