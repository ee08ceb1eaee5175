import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';

/** Each line lists all the process groups. At the end of its input, it kills those of the last whole line. */
const SCRIPT = 'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done';

const groups = new Set<number>();
let janitor: Writable | undefined;

/**
 * A supervised process ends itself when this one dies, unless it is stopped at that moment. From this call on, a
 * shell outlives this process just long enough to kill those too.
 */
export function startJanitor(): void {
  if (janitor || process.platform === 'win32') return;
  const shell = spawn('/bin/sh', ['-c', SCRIPT], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  shell.on('error', () => {}).unref();
  janitor = shell.stdin.on('error', () => {});
}

/** Returns a function to call as soon as the group's leader is reaped, since its id may then be used again. */
export function watchGroup(pid: number): () => void {
  const tell = (): void => void janitor?.write(`${[...groups].join(' ')}\n`);
  groups.add(pid);
  tell();
  return () => {
    groups.delete(pid);
    tell();
  };
}
