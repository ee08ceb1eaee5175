import { expect, test } from 'vitest';
import { StatusOutbox } from './status-outbox.ts';

test('an update is sent again with back-off until it is acknowledged', () => {
  const outbox = new StatusOutbox();
  outbox.add('e1', 'finished', 0);
  const seconds = Array.from({ length: 200 }, (_, second) => second);
  expect(seconds.filter((second) => outbox.due(second * 1000).length > 0)).toEqual([1, 3, 7, 15, 31, 63, 123, 183]);
  expect([outbox.acknowledge('e1'), outbox.acknowledge('e1')]).toEqual([true, false]);
  expect(outbox.due(Number.MAX_VALUE)).toEqual([]);
});
