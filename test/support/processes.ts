import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';

/** A zombie has ended: it only waits for an init process that may never reap it. */
export function isAlive(pid: number): boolean {
  const state = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
  return state !== '' && !state.startsWith('Z');
}

export async function expectGone(pids: readonly number[], withinMs = 5000): Promise<void> {
  await expect.poll(() => pids.filter(isAlive), { timeout: withinMs }).toEqual([]);
}
