import { randomUUID } from 'node:crypto';
import { chmod, lstat, mkdir, readdir, readFile, realpath, rename, rm, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { invalid, ShoalError } from '@shoal/base';
import { exists, syncDirectory, unlessMissing } from '@shoal/base/store';
import { BUNDLE_LAYOUT } from '@shoal/task';
import { checkBundleLimit, idOf, isBundleId, readArchive } from './archive.ts';

const UNPACKED_AT = new Date('2000-01-01T00:00:00Z');

/** A sweep removes the bundles that have not been used for this long. */
const MAX_AGE_MS = 7 * 86_400_000;
/** Of all bundles, as packed. The least recently used go first. */
const MAX_BYTES = 2 * 2 ** 30;
/** A bundle used this recently stays, since its job may be on its way. */
const GRACE_MS = 600_000;

const ARCHIVE = '.gz';
const TEMPORARY_PREFIX = 'draft-';
const TEMPORARY_LIFE_MS = 3_600_000;

/** The environment variables with which a process finds its tasks in the unpacked bundle. */
export function bundleEnvironment(folder: string): Record<string, string> {
  return { [BUNDLE_LAYOUT.variable]: folder };
}

/** Bundles by id, in a folder of their own. Everything appears by a rename, so processes may share the folder. */
export class BundleStore {
  private readonly unpacking = new Map<string, Promise<string>>();

  private constructor(private readonly directory: string) {}

  /** The folder is made private, because what it holds gets run. */
  static async open(directory: string): Promise<BundleStore> {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    const path = await realpath(directory);
    const { uid, mode } = await lstat(path);
    if (uid !== process.getuid?.() || mode & 0o022) {
      const advice = "give bundles a folder of this user's own";
      throw new ShoalError('STORE_FAILED', `other users may write to ${path}: ${advice}`);
    }
    await chmod(path, 0o700);
    return new BundleStore(path);
  }

  /** Counts as a use, so that the bundle is still there for the job that asked. */
  async has(id: string): Promise<boolean> {
    const now = new Date();
    return exists(utimes(this.folder(id) + ARCHIVE, now, now));
  }

  /** Resolves once the bundle is durable. Refuses bytes that are not the bundle `id`. */
  async put(id: string, bytes: Uint8Array): Promise<void> {
    const path = this.folder(id) + ARCHIVE;
    checkBundleLimit('bytes', bytes.length);
    if (idOf(bytes) !== id)
      throw new ShoalError('BAD_JOB', `the bytes that came for bundle ${id} have another SHA-256`);
    await this.publish(path, (temporary) => writeFile(temporary, bytes, { mode: 0o600, flush: true }));
    await syncDirectory(this.directory);
  }

  /** Undefined if the bundle is not here. One that was damaged on disk is dropped, so that it can be sent again. */
  async read(id: string): Promise<Uint8Array | undefined> {
    const path = this.folder(id) + ARCHIVE;
    const bytes = (await this.has(id)) ? await unlessMissing(readFile(path)) : undefined;
    if (!bytes || idOf(bytes) === id) return bytes;
    await rm(path, { force: true });
    return undefined;
  }

  /** The folder that holds the bundle's files. Calls made at once share one `download`, and a cached bundle needs none. */
  unpack(id: string, download: () => Promise<Uint8Array>): Promise<string> {
    const folder = this.unpacking.get(id) ?? this.unpackOnce(id, download).finally(() => this.unpacking.delete(id));
    this.unpacking.set(id, folder);
    return folder;
  }

  /** Removes old bundles and what a crash left half written. */
  async sweep(inUse: Iterable<string>): Promise<void> {
    const kept = new Set(inUse);
    const bundles: { id: string; size: number; age: number }[] = [];
    for (const name of await readdir(this.directory)) {
      const path = join(this.directory, name);
      const stats = await unlessMissing(lstat(path));
      if (!stats) continue;
      const [id, age] = [name.slice(0, -ARCHIVE.length), Math.max(0, Date.now() - stats.mtimeMs)];
      if (name.startsWith(TEMPORARY_PREFIX) && age > TEMPORARY_LIFE_MS) await remove(path);
      else if (name.endsWith(ARCHIVE) && isBundleId(id)) bundles.push({ id, size: stats.size, age });
    }
    let total = bundles.reduce((sum, { size }) => sum + size, 0);
    for (const { id, size, age } of bundles.sort((a, b) => b.age - a.age)) {
      const isNeeded = kept.has(id) || this.unpacking.has(id) || age < GRACE_MS;
      const isWithinLimits = age < MAX_AGE_MS && total <= MAX_BYTES;
      if (isNeeded || isWithinLimits) continue;
      // Renamed first, so that a half-removed folder is never taken for a whole one.
      const temporary = this.temporaryPath();
      await unlessMissing(rename(this.folder(id), temporary));
      await Promise.all([remove(temporary), remove(this.folder(id) + ARCHIVE)]);
      total -= size;
    }
  }

  private async unpackOnce(id: string, download: () => Promise<Uint8Array>): Promise<string> {
    const folder = this.folder(id);
    if ((await this.has(id)) && (await unlessMissing(lstat(folder)))) return folder;
    let bytes = await this.read(id);
    if (!bytes) {
      bytes = await download();
      await this.put(id, bytes);
    }
    const files = await readArchive(bytes);
    await this.publish(folder, async (temporary) => {
      await mkdir(temporary, { mode: 0o700 });
      for (const { path, content, executable } of files) {
        await mkdir(dirname(join(temporary, path)), { recursive: true, mode: 0o700 });
        await writeFile(join(temporary, path), content, { flag: 'wx', mode: executable ? 0o500 : 0o400, flush: true });
        // A file that was split on one host must not look changed on another.
        await utimes(join(temporary, path), UNPACKED_AT, UNPACKED_AT);
      }
    });
    return folder;
  }

  private async publish(path: string, write: (temporary: string) => Promise<void>): Promise<void> {
    const temporary = this.temporaryPath();
    try {
      await write(temporary);
      await rename(temporary, path).catch((error: NodeJS.ErrnoException) => {
        // Another process unpacked the same bundle first.
        if (error.code !== 'ENOTEMPTY' && error.code !== 'EEXIST') throw error;
      });
    } finally {
      await remove(temporary);
    }
  }

  private folder(id: string): string {
    if (!isBundleId(id)) throw invalid('a bundle id', 'a SHA-256 in lower-case hex', id);
    return join(this.directory, id);
  }

  private temporaryPath(): string {
    return join(this.directory, TEMPORARY_PREFIX + randomUUID());
  }
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
