import { lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openFileStore, type StateStore } from '../store/index.ts';

const PREFIX = 'shoal-run-';
/** A younger folder may belong to a supervisor that has not locked it yet. */
const MIN_AGE_MS = 60_000;

/** A store that lasts as long as one run. `remove` closes and deletes it. */
export async function openRunStore(): Promise<{ store: StateStore; remove(): Promise<void> }> {
  const folder = await mkdtemp(join(tmpdir(), PREFIX));
  const store = await openFileStore(folder).catch(async (error) => {
    await removeFolder(folder);
    throw error;
  });
  const swept = sweep();
  const remove = async (): Promise<void> => {
    await swept;
    await store.close().finally(() => removeFolder(folder));
  };
  return { store, remove };
}

/** A supervisor that was killed leaves its folder behind. That of a live one is locked, and so does not open. */
async function sweep(): Promise<void> {
  const names = await readdir(tmpdir()).catch(() => []);
  const removeIfAbandoned = async (name: string): Promise<void> => {
    const folder = join(tmpdir(), name);
    const stats = await lstat(folder);
    if (!stats.isDirectory() || stats.uid !== process.getuid?.() || Date.now() - stats.mtimeMs < MIN_AGE_MS) return;
    if (!(await readdir(folder)).every((entry) => entry.startsWith('shoal.'))) return;
    await (await openFileStore(folder)).close();
    await removeFolder(folder);
  };
  await Promise.allSettled(names.filter((name) => name.startsWith(PREFIX)).map(removeIfAbandoned));
}

function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true });
}
