import { type Dirent, existsSync, readdir } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ShoalError } from '@shoal/base';
import { unreadable } from './file-split.ts';

/** The absolute paths, sorted, that a file, folder or glob stands for. A name that exists is never a glob. */
export async function findFiles(path: string): Promise<string[]> {
  const found = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (!isMissing(error)) throw unreadable(path, error);
  });
  if (found && !found.isDirectory()) return [resolve(path)];
  const files = found ? await expand('**', path) : await expand(path, process.cwd());
  if (files.length > 0) return files.map((file) => resolve(file)).sort();
  throw new ShoalError(
    'INVALID_ARGUMENT',
    `No file ${found ? 'is in' : 'matches'} ${resolve(path)}. Names that start with . or _ are left out unless named`,
  );
}

async function expand(pattern: string, cwd: string): Promise<string[]> {
  const { glob } = await import('tinyglobby');
  const isWanted = underscoreFilter(pattern);
  let failure: ShoalError | undefined;
  // tinyglobby skips a folder that it cannot list, which would lose records in silence.
  function list(
    folder: string,
    options: { withFileTypes: true },
    done: (error: NodeJS.ErrnoException | null, entries: Dirent[]) => void,
  ): void {
    readdir(folder, options, (error, entries) => {
      if (error && !isMissing(error)) failure ??= unreadable(folder, error);
      const wanted = entries?.filter(({ name }) => isWanted(name)).map((entry) => keepBrokenLink(folder, entry));
      done(error, wanted);
    });
  }
  const files = await glob(pattern, { cwd: resolve(cwd), absolute: true, fs: { readdir: list as typeof readdir } });
  if (failure) throw failure;
  return files;
}

/**
 * Spark and Hadoop keep their bookkeeping and unfinished output under names that start with `_`. As with hidden files,
 * a pattern takes those only by spelling out their start. `_key=value` is a folder of data.
 */
function underscoreFilter(pattern: string): (name: string) => boolean {
  const spelled = [...pattern.matchAll(/(?<=^|[/{,(|])(_[^/*?[\\{},()|]*)(\/|$)?/g)];
  return (name) =>
    !name.startsWith('_') ||
    name.includes('=') ||
    spelled.some(([, start, end]) => (end === undefined ? name.startsWith(start) : name === start));
}

/** tinyglobby drops a link whose target is missing. Listed as a file, it fails when it is opened. */
function keepBrokenLink(folder: string, entry: Dirent): Dirent {
  if (!entry.isSymbolicLink() || existsSync(join(folder, entry.name))) return entry;
  return Object.assign(entry, { isFile: () => true, isSymbolicLink: () => false });
}

function isMissing({ code }: NodeJS.ErrnoException): boolean {
  return code === 'ENOENT' || code === 'ENOTDIR';
}
