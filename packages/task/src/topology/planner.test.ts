import { expect, test } from 'vitest';
import { DEFAULT_TUNING } from '../tuning.ts';
import { layoutOf, type Topology } from './layout.ts';
import { Routes } from './routes.ts';

function plannerOf(hosts: number, tuning = {}, topology: Topology = 'auto') {
  const contacts = Array.from({ length: hosts }, (_, rank) => ({ evaluatorId: '', location: '/', machine: `${rank}` }));
  return new Routes(layoutOf(contacts, 1), 0, topology, { ...DEFAULT_TUNING, ...tuning }).planner;
}

test.each([
  [6, 'rooted', 8, undefined],
  [6, 'rooted', 2 ** 24, 'chain'],
  [5, 'rooted', 2 ** 16, 'chain'],
  [8, 'rooted', 2 ** 16, 'trees'],
  [1024, 'rooted', 2 ** 24, 'trees'],
  [6, 'allReduce', 2 ** 24, 'ring'],
  [1024, 'allReduce', 2 ** 20, 'trees'],
  [6, 'reduceScatter', 2 ** 24, 'shares'],
] as const)('among %i hosts, %s of %i bytes goes by %s', (hosts, pattern, bytes, shape) => {
  expect(plannerOf(hosts).choose(pattern, bytes)?.shape).toBe(shape);
});

test('options overrule the model', () => {
  const planner = plannerOf(6, { networkPipelineBytes: 100_000, segmentBytes: 1024 });
  expect(planner.choose('rooted', 599_999)).toBeUndefined();
  expect(planner.choose('rooted', 600_000)?.segmentBytes).toBe(1024);
  expect(plannerOf(6, {}, 'flat').choose('allReduce', 2 ** 30)).toBeUndefined();
  expect(plannerOf(1024, {}, 'chain').choose('rooted', 2 ** 24)?.shape).toBe('chain');
});

test('a faster network takes larger segments', () => {
  const segmentAt = (megabits: number) =>
    plannerOf(6, { links: { network: { megabits } } }).choose('rooted', 2 ** 22)?.segmentBytes as number;
  expect(segmentAt(9000) / segmentAt(1000)).toBeCloseTo(3, 0);
});
