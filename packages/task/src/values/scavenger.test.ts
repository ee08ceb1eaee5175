import { expect, test } from 'vitest';
import { Scavenger } from './scavenger.ts';

const MiB = 2 ** 20;

/** Which of twenty allocations come after a scavenge that takes `ms`. */
function scavengesAt(bytes: number, ms: number) {
  const indexes: number[] = [];
  let index = 0;
  const scavenger = new Scavenger(() => {
    indexes.push(index);
    return ms;
  });
  for (; index < 20; index++) scavenger.beforeAllocating(bytes);
  return indexes;
}

test('a scavenge follows every few MiB of results', () => {
  expect(scavengesAt(MiB, 0.1)).toEqual([5, 10, 15]);
  expect(scavengesAt(1024, 0.1)).toEqual([]);
});

test('large results are not each given a scavenge, which would promote those that are still in use', () => {
  expect(scavengesAt(50 * MiB, 0.1)).toEqual([3, 6, 9, 12, 15, 18]);
});

test('a slow scavenge puts off the next', () => {
  expect(scavengesAt(MiB, 0.375)).toEqual([5, 16]);
  expect(scavengesAt(MiB, 5)).toEqual([5]);
});
