import { expect, test } from 'vitest';
import { combine } from './user-code.ts';

const add = (left: number, right: number, query = 0) => left + right + query;

test.each([
  ['a built-in', Math.max, 2],
  ['two parameters', (left: number, right: number) => left + right, 3],
  ['a default', add, 103],
  ['a rest parameter', (...operands: [number, number]) => add(...operands), 103],
  ['a bound function', add.bind(undefined), 103],
])('a reducer gets the query unless that would make it wrong: %s', (_, reduce, result) => {
  expect(combine({ reduce }, 1, 2, 100)).toBe(result);
});
