/**
 * Loads modules from a job's bundle. Each is identified by the URL that it had where the job was bundled, so the driver
 * and every evaluator agree on it, wherever each keeps the bundle.
 */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { entryUrl, ShoalError } from '@shoal/base';

export const BUNDLE_LAYOUT = {
  /** The environment variable that names the unpacked bundle's folder, whose own name is the bundle's id. */
  variable: 'SHOAL_BUNDLE',
  main: 'main.mjs',
  /** Below this folder, each file has the absolute path that it had at the source. */
  files: 'bundled',
} as const;

type Module = Record<string, unknown>;

/** What the main file exports. Importing it runs none of the job's code. */
interface BundleMain {
  readonly job: string;
  readonly modules: Record<string, () => Promise<Module>>;
  /** The entry points of Shoal that the job imports, to be filled in from the running copy. */
  readonly shoal: Record<string, Module | null>;
}

const UNPACKED = new RegExp(`^file:.*?/[0-9a-f]{64}/${BUNDLE_LAYOUT.files}/`);

/** The URL that a bundled module had at its source. Any other URL is returned as it is. */
export function sourceUrl(moduleUrl: string): string {
  return moduleUrl.replace(UNPACKED, 'file:///');
}

/** The copy in the unpacked `bundle`, if it has one, of a file that is at `path` at the source or on another host. */
export function bundledFile(path: string, bundle: string | undefined): string | undefined {
  const copy = bundle && join(bundle, BUNDLE_LAYOUT.files, fileURLToPath(sourceUrl(pathToFileURL(path).href)));
  return copy && existsSync(copy) ? copy : undefined;
}

/** Imports one module of the bundle in `folder`: by default, the job file. */
export async function importBundled(folder: string, url?: string): Promise<Module> {
  process.setSourceMapsEnabled(true);
  const { job, modules, shoal }: BundleMain = await import(pathToFileURL(join(folder, BUNDLE_LAYOUT.main)).href);
  for (const name of Object.keys(shoal)) shoal[name] ??= await import(entryUrl(name).href);
  const load = modules[url ?? job];
  if (!load) throw new ShoalError('BAD_JOB', `${url} is not among the modules that were bundled with ${job}`);
  return load();
}
