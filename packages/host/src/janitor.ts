import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';

/** Each line lists all the process groups. At the end of its input, it kills those of the last whole line. */
const SCRIPT = 'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done';

const groups = new Set<number>();
let janitor: Writable | undefined;

/**
 * A supervised process ends itself when this one dies, unless it is stopped at that moment. So while there are any,
 * a shell stands by to outlive this process just long enough to kill those too.
 *
 * Returns a function to call as soon as the group's leader is reaped, since its id may then be used again.
 */
export function watchGroup(pid: number): () => void {
  groups.add(pid);
  tellJanitor();
  return () => {
    groups.delete(pid);
    tellJanitor();
  };
}

function tellJanitor(): void {
  if (process.platform === 'win32') return;
  janitor ??= startJanitor();
  janitor?.write(`${[...groups].join(' ')}\n`);
  if (groups.size > 0) return;
  janitor?.end();
  janitor = undefined;
}

/** Undefined if this process is out of file descriptors. */
function startJanitor(): Writable | undefined {
  const shell = spawn('/bin/sh', ['-c', SCRIPT], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  shell.on('error', () => {}).unref();
  shell.on('exit', (_, signal) => {
    if (!signal || janitor !== shell.stdin) return;
    janitor = undefined;
    tellJanitor();
  });
  return shell.stdin?.on('error', () => {});
}
