import { availableParallelism } from 'node:os';
import { isLinux } from '@shoal/base';
import { expect, test, vi } from 'vitest';
import { CoreBalancer, lastCore } from './core-balancer.ts';
import { type Libc, loadLibc } from './libc.ts';

test.runIf(isLinux() && availableParallelism() > 1)('a member leaves only a crowded core, and is not pinned', () => {
  const libc = loadLibc() as Libc;
  const cores = availableParallelism();
  const setAffinity = vi.spyOn(libc, 'setAffinity');
  const balancer = new CoreBalancer();
  for (let wait = 0; wait < 1000; wait++) balancer.yielded([{ writerCore: cores + 1000 }]);
  expect(setAffinity).not.toHaveBeenCalled();

  while (setAffinity.mock.calls.length === 0) balancer.yielded([{ writerCore: lastCore.number }]);
  const countOf = (mask: Uint8Array) => [...mask].flatMap((byte) => byte.toString(2).match(/1/g) ?? []).length;
  const [narrowed, restored] = setAffinity.mock.calls.map(([, , mask]) => countOf(mask));
  const now = new Uint8Array(128);
  libc.getAffinity(0, now.length, now);
  expect([narrowed, countOf(now)]).toEqual([restored - 1, restored]);
  expect(availableParallelism()).toBe(cores);
});
