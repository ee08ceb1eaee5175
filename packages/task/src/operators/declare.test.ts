import { expect, test } from 'vitest';
import { barrier, broadcast, reduceScatter, sharedBroadcast } from './declare.ts';

test('an option that would have no effect is refused', () => {
  const flat = { topology: 'flat' } as never;
  for (const declare of [() => barrier(flat), () => sharedBroadcast(flat), () => reduceScatter('sum', flat)]) {
    expect(declare).toThrow('this operator takes none');
  }
  expect(() => broadcast({ topology: { fanout: 2 } as never })).toThrow("one of fanOut, got 'fanout'");
});
