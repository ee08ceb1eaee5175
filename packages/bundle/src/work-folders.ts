import { lstat, mkdir, readdir, rm, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ShoalError } from '@shoal/base';

/** A worker that lives touches its folder far more often than this. */
const ABANDONED_MS = 86_400_000;

/** Several workers may share `root`. Each has a folder under work/, and all share the bundles. */
export async function prepareRoot(root = join(tmpdir(), `shoal-worker-${process.getuid?.()}`)): Promise<string> {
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

/** Marks `own` as in use, and removes what killed workers left beside it. */
export async function sweepWorkFolders(own: string, now = new Date()): Promise<void> {
  await mkdir(own, { recursive: true, mode: 0o700 });
  await utimes(own, now, now);
  for (const name of await readdir(dirname(own))) {
    const path = join(dirname(own), name);
    const stats = await lstat(path).catch(() => undefined);
    if (stats && now.getTime() - stats.mtimeMs > ABANDONED_MS) await rm(path, { recursive: true, force: true });
  }
}
