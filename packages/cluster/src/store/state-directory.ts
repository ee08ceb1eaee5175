import { chmod, mkdir, readdir, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { syncDirectory } from '@shoal/base/store';

export const STATE_FILE = 'shoal.state';
export const NEXT_FILE = 'shoal.state.next';
export const LOCK_PREFIX = 'shoal.lock.';

export const FILE_MODE = 0o600;
const DIRECTORY_MODE = 0o700;
const OTHERS_MAY_WRITE = 0o022;

/** Makes the directory, given as an absolute path, exist durably and be safe from other users. */
export async function prepareDirectory(directory: string): Promise<void> {
  const topCreated = await mkdir(directory, { recursive: true, mode: DIRECTORY_MODE });
  for (let path = directory; topCreated && path.length >= topCreated.length; path = dirname(path)) {
    await syncDirectory(dirname(path));
  }

  // A directory with other things in it, such as /tmp, is not the store's to close off.
  const names = await readdir(directory);
  if (names.every((name) => name === STATE_FILE || name === NEXT_FILE || name.startsWith(LOCK_PREFIX))) {
    await chmod(directory, DIRECTORY_MODE);
  } else if ((await stat(directory)).mode & OTHERS_MAY_WRITE) {
    throw new Error('other users may write there. Give the state a directory of its own, or run chmod 700 on this one');
  }
}
