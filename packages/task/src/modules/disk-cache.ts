import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tryCall } from '@shoal/base';
import { digest } from './digest.ts';

/**
 * What `compute` gives, kept for the user's other processes on this host. `name` has one entry, which starts with a
 * digest of its key and its content, so one that is stale, cut off or damaged is computed again. It is only a
 * shortcut, so a full or read-only disk is no reason to fail.
 */
export function cached<T>(name: string, key: string, compute: () => T): T {
  const entry = entryPath(name);
  const [stamp, stored] = (entry && tryCall(() => readFileSync(entry, 'utf8').split('\n'))) || [];
  if (stored && stamp === digest(key, stored)) return JSON.parse(stored);

  const value = compute();
  if (entry) {
    const temporary = `${entry}.${randomUUID()}`;
    const json = JSON.stringify(value);
    tryCall(() => {
      writeFileSync(temporary, `${digest(key, json)}\n${json}`);
      renameSync(temporary, entry);
    });
    tryCall(() => rmSync(temporary, { force: true }));
  }
  return value;
}

/** Undefined unless the cache folder is this user's alone: its contents get run. */
function entryPath(name: string): string | undefined {
  const user = process.getuid?.();
  const directory = join(tmpdir(), `shoal-cache-${user}`);
  tryCall(() => mkdirSync(directory, { mode: 0o700, recursive: true }));
  const stats = tryCall(() => lstatSync(directory));
  const isPrivate = stats?.isDirectory() && stats.uid === user && (stats.mode & 0o077) === 0;
  return isPrivate ? join(directory, digest(name)) : undefined;
}
