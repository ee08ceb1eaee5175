import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { defineJob, defineTasks } from 'shoal';

export function idsOfSelf() {
  const stat = readFileSync('/proc/self/stat', 'utf8');
  const [, , group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const childHasTerminal = spawnSync('sh', ['-c', ': </dev/tty']).status === 0;
  return { pid: process.pid, group: Number(group), session: Number(session), childHasTerminal };
}

export const tasks = defineTasks(import.meta.url, { ids: async () => idsOfSelf() });

export default defineJob(async (driver) => {
  const own = idsOfSelf();
  const [{ session, childHasTerminal }] = await driver.spawn(tasks.ids, { count: 1 });
  return { driver: own.childHasTerminal, evaluator: childHasTerminal, sharesSession: session === own.session };
});
