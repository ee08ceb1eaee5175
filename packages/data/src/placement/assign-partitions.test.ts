import { matchesLocation } from '@shoal/base';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assignPartitions } from './assign-partitions.ts';

const at = (...locations) => locations.map((location, i) => ({ host: `h${i}`, location }));
const on = (...hosts) => hosts.map((host) => ({ host, location: '/' }));
const within = (...locations) => locations.map((location) => ({ spec: 0, location }));
const copies = (...lists) => lists.map((hosts) => ({ spec: 0, hosts: [...hosts] }));
const sized = (...sizes) => sizes.map((size) => ({ spec: 0, size }));
const failure = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

describe.each([{}, { capacity: 1 }])('with options %j', (options) => {
  test.each([
    ['exact racks', within('/dc1/r1', '/dc2/r1'), at('/dc2/r1', '/dc1/r1'), [1, 0]],
    ['longest prefix first', within('/dc1/*', '/dc1/room1/*', '*'), at(...Array(3).fill('/dc1/room1/r1')), [1, 0, 2]],
    ['no leading slash', within('dc1/r1'), at('/dc1/r1'), [0]],
    ['whole segments', within('/dc1/*', '*'), at('/dc10/r1', '/dc1/r1'), [1, 0]],
    ['assigned once', within('/dc1/r1'), at('/dc1/r1', '/dc1/r1'), [0, -1]],
    ['a host before order', copies('A', 'B'), on('C', 'A'), [1, 0]],
    ['the exact rack before one below', within('/dc1'), at('/dc1/r1', '/dc1'), [-1, 0]],
    ['another copy makes room', copies('AB', 'BC', 'A'), on('a', 'b', 'c'), [2, 0, 1]],
    ['a narrow pattern makes room', [...within('/dc1'), ...copies(['h0'])], at('/dc1', '/dc1'), [1, 0]],
    ['the rack of a busy host', copies(['h2'], ['h2']), at('/b/r1', '/a/r2', '/a/r1', '/a/r1'), [-1, -1, 0, 1]],
    ['the location before a host', [{ spec: 0, location: '/b', hosts: ['h0'] }], at('/a', '/b'), [-1, 0]],
  ])('%s', (_, partitions, evaluators, taken) => {
    const assignment = assignPartitions(partitions, evaluators, options);
    expect(evaluators.map((_, evaluator) => assignment.indexOf(evaluator))).toEqual(taken);
  });

  test.each(['/dc2/r1', '/dc10/r1'])('/dc1/* does not go to %s', (location) => {
    expect(() => assignPartitions(within('/dc1/*'), at(location), options)).toThrow(
      failure('UNPLACEABLE', `partition 0 (/dc1/*). Available locations: ${location}`),
    );
  });
});

test('a long list of unplaceable partitions is cut short', () => {
  expect(() => assignPartitions(within(...Array(50).fill('/x')), [])).toThrow(
    failure('UNPLACEABLE', '19 (/x) and 30 more. Available locations: none'),
  );
});

test('sizes are balanced, and empty partitions spread', () => {
  expect(assignPartitions(sized(1, 1, 4, 1, 1), on('A', 'B'))).toEqual([1, 1, 0, 1, 1]);
  expect(assignPartitions(sized(0, 0, 0, 0), on('A', 'B'))).toEqual([0, 1, 0, 1]);
});

test('a host takes only its fair share', () => {
  expect(assignPartitions(copies(...'AAAA'), on('A', 'B'))).toEqual([0, 0, 1, 1]);
});

test('lost partitions go to the lightest evaluators in their location, and the rest stay', () => {
  const partitions = [...sized(5, 1, 2, 2), { spec: 0, size: 1, location: '/a' }];
  expect(assignPartitions(partitions, at('/a', '/b', '/b'), { keep: [0, 1] })).toEqual([0, 1, 2, 1, 0]);
});

test.each([
  [sized(-1), {}, 'size of partition 0'],
  [sized(NaN), {}, 'size of partition 0'],
  [[{ spec: 0, hosts: 'A' }], {}, 'hosts of partition 0'],
  [['a.csv'], {}, 'partition 0 must be like'],
  [Promise.resolve([]), {}, 'partitions must be an array'],
  [sized(1), { capacity: 0 }, 'capacity'],
  [sized(1), { keep: [2] }, 'keep[0]'],
  [within('/b'), { keep: [0] }, 'keep[0]'],
])('%j with %j is refused', (partitions, options, text) => {
  expect(() => assignPartitions(partitions, at('/a', '/b'), options)).toThrow(failure('INVALID_ARGUMENT', text));
});

describe('against brute force', () => {
  const host = fc.constantFrom(...'ABCD');
  const location = fc.constantFrom('/', '/a', '/a/1', '/a/2', '/a-b', '/a/1/x');
  const hosts = fc.array(host, { maxLength: 2 });
  const evaluators = fc.array(fc.record({ host, location }), { minLength: 1, maxLength: 4 });
  const pattern = fc.constantFrom('*', '*', '*', '/a/*', '/a/*', '/a/1', '/a-b');
  const several = (fields) => fc.array(fc.record(fields), { minLength: 1, maxLength: 6 });
  const check = (...parts) => fc.assert(fc.property(...parts), { seed: 4, numRuns: 500 });

  const everyAssignment = (partitions, sites) =>
    partitions.reduce(
      (heads, { location = '*' }) => {
        const allowed = [...sites.keys()].filter((i) => matchesLocation(location, sites[i].location));
        return heads.flatMap((head) => allowed.map((i) => [...head, i]));
      },
      [[]],
    );
  const heaviest = (assignment, partitions = []) => {
    const loads = [0, 0, 0, 0];
    for (const [i, evaluator] of assignment.entries()) loads[evaluator] += partitions[i]?.size ?? 1;
    return Math.max(...loads);
  };

  test('a full assignment is found whenever one exists', () => {
    const partitions = several({ location: pattern, hosts, size: fc.nat(9) });
    check(partitions, evaluators, fc.integer({ min: 1, max: 3 }), (partitions, sites, capacity) => {
      const valid = everyAssignment(partitions, sites).filter((each) => heaviest(each) <= capacity);
      const assign = () => assignPartitions(partitions, sites, { capacity });
      if (valid.length === 0) expect(assign).toThrow(failure('UNPLACEABLE', 'Available'));
      else expect(valid.map(String)).toContain(String(assign()));
    });
  });

  test('equal partitions get the best balance, and unequal ones come within one partition of it', () => {
    const partitions = fc.oneof(
      several({ location: pattern, hosts }),
      several({ location: pattern, hosts, size: fc.nat(9) }),
    );
    check(partitions, evaluators, (partitions, sites) => {
      const all = everyAssignment(partitions, sites);
      fc.pre(all.length > 0);
      const best = Math.min(...all.map((each) => heaviest(each, partitions)));
      const slack = Math.max(...partitions.map(({ size = 0 }) => size));
      const assignment = assignPartitions(partitions, sites);
      expect(heaviest(assignment, partitions)).toBeLessThanOrEqual(best + slack);
      expect(assignPartitions(partitions, sites)).toEqual(assignment);
    });
  });

  test('as many equal partitions sit with a copy as the best balance allows', () => {
    check(several({ hosts }), evaluators, (partitions, sites) => {
      const local = (each) => each.filter((evaluator, i) => partitions[i].hosts.includes(sites[evaluator].host)).length;
      const share = Math.ceil(partitions.length / sites.length);
      const balanced = everyAssignment(partitions, sites).filter((each) => heaviest(each) <= share);
      expect(local(assignPartitions(partitions, sites))).toBe(Math.max(...balanced.map(local)));
    });
  });
});
