import { Registry } from '@shoal/registry';
import { DEFAULT_TUNING } from '@shoal/task';
import { expect, test } from 'vitest';
import { GroupTally } from './group-tally.ts';
import { hasEnded } from './wording.ts';

test('a broken subgroup ends with its last task, while its spawn recovers', () => {
  const registry = new Registry(() => {});
  const group = registry.declare('train', { size: 2, operators: {} }, 1);
  const ids = ['a', 'b'];
  for (const id of ids) registry.admit(id, { evaluatorId: id, machine: 'm', location: '/' }, [group]);
  for (const id of ids) registry.running(id);
  const choice = { key: 'row', order: 0, operators: [] };
  for (const id of ids) registry.request(id, { type: 'split', group, epoch: 1, round: 0, choice });
  const tallies = [...registry.all()].map((roster) => new GroupTally(roster));
  const context = { now: 0, intervalMs: 500, tuning: DEFAULT_TUNING, hostOf: () => 'h' };
  const shown = () =>
    tallies
      .map((tally) => tally.describe(context, undefined))
      .flatMap((status) => (hasEnded(status) ? [] : `${status.name} ${status.state}`));

  registry.lost('a', 'a died');
  registry.roster(group).healing.lose({ code: 'MEMBER_FAILED', message: 'a died' });
  expect(shown()).toEqual(['train broken', 'train/0:row broken']);
  registry.lost('b', 'b was closed');
  expect(shown()).toEqual(['train broken']);
});
