import { expect, test } from 'vitest';
import { jsonLine } from './json-line.ts';

test('a line of JSON has no other line end, and gives its value back', () => {
  const value = { 'a\u2028': 'b\u2029\r\n\x85\\u2028' };
  expect(jsonLine(value)).toMatch(/^[ -~]*\n$/);
  expect(JSON.parse(jsonLine(value))).toEqual(value);
});
