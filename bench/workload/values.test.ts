import { expect, test } from 'vitest';
import { floats, rows } from './cell.ts';
import { inputOf, verify } from './values.ts';

test('a sum passes, and fails with one wrong element', () => {
  const cell = { operator: 'allReduce', ...floats(40_004) };
  const inputs = [0, 1, 2].map((rank) => inputOf(cell, rank));
  const sum = inputs[0].map((value, i) => value + inputs[1][i] + inputs[2][i]);
  verify(cell, 1, 3, sum);
  sum[10_000]++;
  expect(() => verify(cell, 1, 3, sum)).toThrow('wrong result of allReduce 40,004 B at rank 1');
});

test('a broadcast fails with a repeated segment, or with the data that the receiver had', () => {
  const cell = { operator: 'broadcast', ...floats(65_536) };
  verify(cell, 1, 2, inputOf(cell, 0));
  expect(() => verify(cell, 1, 2, inputOf(cell, 0).copyWithin(4096, 0, 4096))).toThrow('wrong result');
  expect(() => verify(cell, 1, 2, inputOf(cell, 1))).toThrow('wrong result');
});

test('gathered rows must be in rank order', () => {
  const cell = { operator: 'allGather', ...rows(10) };
  const parts = [0, 1].map((rank) => inputOf(rows(5), rank));
  verify(cell, 0, 2, parts);
  expect(() => verify(cell, 0, 2, parts.reverse())).toThrow('wrong result');
});
