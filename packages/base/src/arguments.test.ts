import { expect, test } from 'vitest';
import { invalid } from './arguments.ts';

test('a refusal tells a detached array from an empty one', () => {
  const detached = new Float64Array(2);
  structuredClone(detached, { transfer: [detached.buffer] });
  expect(invalid('the items', 'a list', detached).message).toBe(
    'the items must be a list, got a detached Float64Array',
  );
  expect(invalid('the items', 'a list', new Float64Array(0)).message).toContain('got Float64Array(0)');
});
