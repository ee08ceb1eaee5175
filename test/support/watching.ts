import { vi } from 'vitest';
import type { Plan } from '../jobs/watched.ts';
import { type Running, startShoal } from './command.ts';

export const WATCHED = 'test/jobs/watched.ts';

/** Runs the job that is made to be watched. It is inline unless `flags` say otherwise. */
export function runWatched(plan: Plan, flags: string[] = [], env: NodeJS.ProcessEnv = {}): Running {
  return startShoal(['run', WATCHED, '--isolation', 'inline', ...flags, '--', JSON.stringify(plan)], { env });
}

/** The dashboard that a command has announced, as its page uses it. */
export async function dashboardOf({ says }: Running) {
  const [, link, origin, token] = await says(/Dashboard: ((\S+)\/#(\S+))\r?\n/);
  const call = async (method: string, path: string) => {
    const response = await fetch(`${origin}/api/${path}`, { method, headers: { authorization: `Bearer ${token}` } });
    return response.json();
  };
  const view = (job?: string, query = {}) =>
    call('GET', `view?${new URLSearchParams({ ...(job && { job }), ...query })}`);
  return { link, origin, token, view, post: (path: string) => call('POST', path) };
}

/** For what can only be asked for again and again. */
export function eventually<T>(check: () => Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 45_000, interval: 50 });
}
