/** What a bundle asks of the host that runs it. */
import { constants, cp, mkdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { unlessMissing } from '@shoal/base/store';
import { BUNDLE_LAYOUT } from '@shoal/task';
import { currentPlatform, type NativeCode, platformMismatch } from './platform.ts';

/** A bundle that asks for nothing has no such file. */
export const MANIFEST_FILE = 'manifest.json';

export interface BundleManifest {
  readonly native: readonly NativeCode[];
  /** The working directory at the source, and what `--include` has named, as absolute paths. */
  readonly work?: { readonly cwd: string; readonly paths: readonly string[] };
}

async function readManifest(bundle: string): Promise<BundleManifest> {
  return JSON.parse((await unlessMissing(readFile(join(bundle, MANIFEST_FILE), 'utf8'))) ?? '{"native":[]}');
}

/** Throws unless this host can run the native code of the unpacked bundle. */
export async function checkPlatform(bundle: string, host: string): Promise<void> {
  const mismatch = platformMismatch((await readManifest(bundle)).native, host, currentPlatform());
  if (mismatch) throw mismatch;
}

/**
 * Makes a job's working directory in `folder`, and resolves with it. Included files are copied to where a relative path
 * finds them at the source. The copies are laid out as the bundle is, so that any host can tell which file a path means.
 */
export async function prepareWorkFolder(bundle: string, folder: string): Promise<string> {
  const { work } = await readManifest(bundle);
  // Joined to the root first, so that no path leads out.
  const inside = (parent: string, path: string): string => join(parent, BUNDLE_LAYOUT.files, join('/', path));
  const copy = join(folder, basename(bundle));
  const cwd = work ? inside(copy, work.cwd) : folder;
  await mkdir(cwd, { recursive: true, mode: 0o700 });
  const options = { recursive: true, force: false, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE };
  // An empty folder leaves no trace in a bundle.
  for (const path of work?.paths ?? []) await unlessMissing(cp(inside(bundle, path), inside(copy, path), options));
  return cwd;
}
