import type { Evaluator } from '@shoal/driver';
import { expect, test } from 'vitest';
import { planDemands } from './allocation.ts';
import { Generation } from './generation.ts';
import { packPartitions } from './partitions.ts';

const generationOf = (partitions: object[]) =>
  new Generation(1, packPartitions(partitions.map((each) => ({ spec: 0, ...each }))));

function plan(partitions: object[], count: number) {
  return planDemands(generationOf(partitions).partitions, count).map(({ location, hosts, count }) => [
    location,
    ...hosts,
    count,
  ]);
}

function holdings(sizes: number[], count: number) {
  const generation = generationOf(sizes.map((size) => ({ size })));
  const evaluators = Array.from({ length: count }, () => ({ host: 'a', location: '/' }) as Evaluator);
  generation.assign(evaluators);
  return generation.sharesOf(evaluators).map(({ indices }) => indices);
}

test('evaluators go to every narrowest location, and then by size', () => {
  const partitions = [
    ...new Array(6).fill({ location: '/a', size: 10 }),
    { location: '/b/1', size: 1 },
    { location: '/b', size: 1 },
  ];
  expect(plan(partitions, 4)).toEqual([
    ['/b/1', 1],
    ['/a', 3],
  ]);
  expect(plan(partitions, 8)).toEqual([
    ['/b/1', 1],
    ['/a', 6],
    ['/b', 1],
  ]);
});

test('partitions with copies on different hosts get an evaluator on each', () => {
  expect(plan([{ hosts: ['x'] }, { hosts: ['y'] }, { hosts: ['x'] }], 2)).toEqual([
    ['/', 'x', 1],
    ['/', 'y', 1],
  ]);
});

test('an evaluator holds neighbours, unless that spoils the balance', () => {
  expect(holdings([100, 101, 99, 100, 102, 98], 2)).toEqual([
    [0, 1, 2],
    [3, 4, 5],
  ]);
  expect(holdings([1, 10, 1], 2)).toEqual([[1], [0, 2]]);
});
