import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shortenIds } from './short-ids.ts';

test.each([
  ['a-#', ['a-1', 'a-2']],
  ['#-of-a-very-long-experiment', ['1-of-a-very…', '2-of-a-very…']],
  ['a-very-long-experiment-#', ['…xperiment-1', '…xperiment-2']],
  ['a-very-long-shard-#-of-an-experiment', ['…-shard-1-o…', '…-shard-2-o…']],
])('ids like %s keep their numbers', (pattern, labels) => {
  expect(shortenIds([pattern.replace('#', '1'), pattern.replace('#', '2')], 12)).toEqual(labels);
});

test('labels fit, and no two are alike', () => {
  const id = fc
    .array(fc.constantFrom('a', 'b', '😀', 'long-stretch-'), { maxLength: 8 })
    .map((parts) => parts.join(''));
  const property = fc.property(fc.uniqueArray(id), (ids) => {
    const labels = shortenIds(ids, 12);
    expect(new Set(labels).size).toBe(ids.length);
    expect(labels.filter((label) => [...label].length > 12)).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});
