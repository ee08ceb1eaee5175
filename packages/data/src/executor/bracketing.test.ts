import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { PartialResult } from '../protocol.ts';
import { childrenOf, parentOf } from './answer-tree.ts';
import { addPartial, type Combine, mergePartials } from './bracketing.ts';

/** Neither associative nor commutative, so any other bracketing or order shows. */
const combine = ((left: number, right: number) => (left * 31 + right * 17 + 5) % 1_000_003) as Combine;

function expected(start: number, end: number): number {
  if (end - start === 1) return start;
  const middle = start + 2 ** Math.ceil(Math.log2(end - start) - 1);
  return combine(expected(start, middle), expected(middle, end)) as number;
}

test('any placement and any order of finishing give the one tree', () => {
  const partition = fc.record({ owner: fc.nat(), finishedAt: fc.nat(3) });
  const partitions = fc.array(partition, { minLength: 1, maxLength: 200, size: 'max' });
  const property = fc.property(partitions, fc.integer({ min: 1, max: 80 }), (given, size) => {
    const total = given.length;
    const inTime = given.map((each, index) => ({ ...each, index })).sort((a, b) => a.finishedAt - b.finishedAt);
    const answerOf = (rank: number): PartialResult[] => {
      const partials: PartialResult[] = [];
      for (const { index } of inTime.filter(({ owner }) => owner % size === rank)) {
        addPartial(partials, { start: index, end: index + 1, value: index }, total, combine);
      }
      return mergePartials([...childrenOf(rank, size).flatMap(answerOf), ...partials], total, combine);
    };
    expect(answerOf(0)).toEqual([{ start: 0, end: total, value: expected(0, total) }]);
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test('results that come in reverse, or behind a straggler, are combined as they come', () => {
  const indices = Array.from({ length: 1024 }, (_, index) => index);
  for (const order of [indices.toReversed(), [...indices.slice(1), 0]]) {
    const partials: PartialResult[] = [];
    for (const index of order) {
      addPartial(partials, { start: index, end: index + 1, value: index }, 1024, combine);
      expect(partials.length).toBeLessThanOrEqual(20);
    }
    expect(partials).toEqual([{ start: 0, end: 1024, value: expected(0, 1024) }]);
  }
});

test('a member has few children', () => {
  expect(childrenOf(0, 70)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 16, 24, 32, 40, 48, 56, 64]);
  expect([9, 64, 72, 73].map(parentOf)).toEqual([8, 0, 64, 72]);
});
