import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type BundledFile, checkBundleLimit } from './archive.ts';

/** The files at or below `root`, through links. Folders at its top that are named in `skipped` are left out. */
export function* filesBelow(root: string, skipped: readonly string[] = [], above: string[] = []): Generator<string> {
  const stats = statSync(root, { throwIfNoEntry: false });
  if (stats?.isFile()) yield root;
  if (!stats?.isDirectory()) return;
  const real = realpathSync(root);
  if (above.includes(real)) return;
  for (const name of readdirSync(root).sort()) {
    if (!skipped.includes(name)) yield* filesBelow(join(root, name), [], [...above, real]);
  }
}

/** Files that travel as they are. Sizes are checked along the way, so that a huge folder is refused before it is read. */
export class FileCollector {
  private readonly files = new Map<string, { source: string; executable: boolean }>();
  private bytes = 0;

  /** `path` is the file's place in the archive. */
  add(source: string, path: string): void {
    if (this.files.has(path)) return;
    const { size, mode } = statSync(source);
    this.bytes += size;
    checkBundleLimit('unpackedBytes', this.bytes);
    checkBundleLimit('files', this.files.set(path, { source, executable: (mode & 0o100) !== 0 }).size);
  }

  read(): BundledFile[] {
    return [...this.files].map(([path, { source, executable }]) => ({
      path,
      content: readFileSync(source),
      executable,
    }));
  }
}
