import { lstat, mkdir, readdir, rm, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ShoalError } from '@shoal/base';

/** Followed by the user's id, it names the default root under the temporary folder. */
export const ROOT_PREFIX = 'shoal-worker-';
/** Well within the time for which a sweep spares a bundle that has been used. */
export const SWEEP_MS = 240_000;
/** A process that lives touches its folders far more often than this. */
const ABANDONED_MS = 86_400_000;

/** Workers and the agents of `hosts()` may share `root`. Each has a folder under work/, and all share the bundles. */
export async function prepareRoot(root = join(tmpdir(), `${ROOT_PREFIX}${process.getuid?.()}`)): Promise<string> {
  await mkdir(root, { recursive: true, mode: 0o700 });
  const { uid, mode } = await lstat(`${root}/`);
  const link = await lstat(root);
  // Whoever can write there can have this user run their code.
  if (uid !== process.getuid?.() || link.uid !== uid || mode & 0o022) {
    throw new ShoalError(
      'STORE_FAILED',
      `other users may write to ${root}: give the worker a folder of this user's own`,
    );
  }
  return root;
}

/** Marks `own` as in use, and removes the folders beside it that nobody has used for a day. */
export async function sweepFolders(own: string, now = new Date()): Promise<void> {
  await mkdir(own, { recursive: true, mode: 0o700 });
  await utimes(own, now, now);
  for (const name of await readdir(dirname(own))) {
    const path = join(dirname(own), name);
    const stats = await lstat(path).catch(() => undefined);
    if (stats && now.getTime() - stats.mtimeMs > ABANDONED_MS) await rm(path, { recursive: true, force: true });
  }
}
