import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ShoalError } from '@shoal/base';
import { BUNDLE_LAYOUT, isScript } from '@shoal/task';
import { type Bundle, type BundledFile, checkBundleLimit, pack } from './archive.ts';
import { bundleError, compile } from './compile.ts';
import { findNativeAddons, packageOf } from './native-addons.ts';

export interface BundleOptions {
  /** `--include`: files and folders to bring along, which keep their places relative to the job's modules. */
  readonly include?: readonly string[];
  /** `--external`: packages that every host has, in the worker's NODE_PATH. */
  readonly external?: readonly string[];
  /** Modules with tasks that the job's file does not import. */
  readonly alongside?: readonly string[];
}

export interface BundledJob extends Bundle {
  readonly warnings: string[];
}

/**
 * Bundles a job without running it. What would break in the user's own code is refused. The same in a dependency is
 * a warning, since many packages have such code on paths that few callers reach.
 */
export async function bundleJob(path: string, options: BundleOptions = {}): Promise<BundledJob> {
  const { include = [], external = [], alongside = [] } = options;
  if (!statOf(path)?.isFile()) throw new ShoalError('BAD_JOB', `there is no job file at ${resolve(path)}`);
  const job = realpathSync(path);
  const { files, references, inputs, computedImports } = await compile(job, external, alongside);

  const problems = findNativeAddons(inputs).map(
    (name) => `${name} needs a native addon: install its package on every host and name it with --external`,
  );
  const warnings = new Set<string>();
  const report = (place: string, fault: string, advice: string): void => {
    const name = packageOf(place)?.name;
    if (name) warnings.add(`${name} ${fault}. If it fails, install it on every host and add --external ${name}`);
    else problems.push(`${place} ${fault}: ${advice}`);
  };
  for (const place of computedImports) {
    report(place, 'imports a module by a computed name', 'write the name out in each import');
  }

  const assets = new Set<string>();
  for (const asset of include) {
    if (statOf(asset)) assets.add(resolve(asset));
    else problems.push(`there is nothing to include at ${resolve(asset)}`);
  }
  for (const [module, found] of references) {
    if (!found) continue;
    const dataFiles = found.paths.filter(isDataFile);
    for (const asset of dataFiles) assets.add(asset);
    const mayMissFiles = found.computesPaths || dataFiles.length < found.paths.length;
    // With --include, the user answers for the files that their own modules need.
    const userListsFiles = include.length > 0 && !packageOf(module);
    if (mayMissFiles && !userListsFiles) {
      const advice = "name each data file as in new URL('./data.csv', import.meta.url), or list them with --include";
      report(module, 'looks beside itself for files that the bundle would not have', advice);
    } else {
      const isLeftOut = (named: string): boolean => ![...assets].some((asset) => overlap(asset, named));
      for (const named of found.paths.filter((asset) => statOf(asset) && isLeftOut(asset)))
        report(module, `names ${named}, which the bundle would not have`, 'list it with --include');
    }
  }
  if (problems.length > 0) throw bundleError(job, problems.sort());
  const bundle = await pack([...files, ...readAssets(assets)]);
  return { ...bundle, warnings: [...warnings].sort() };
}

/** Sizes are checked along the way, so that a huge folder is refused before it is read. */
function readAssets(roots: Iterable<string>): BundledFile[] {
  const modes = new Map<string, number>();
  let bytes = 0;
  const visit = (path: string, above: string[]): void => {
    const stats = statOf(path);
    if (stats?.isDirectory()) {
      const real = realpathSync(path);
      if (!above.includes(real)) for (const name of readdirSync(path)) visit(join(path, name), [...above, real]);
    } else if (stats?.isFile() && !modes.has(path)) {
      bytes += Number(stats.size);
      checkBundleLimit('unpackedBytes', bytes);
      checkBundleLimit('files', modes.set(path, Number(stats.mode)).size);
    }
  };
  for (const root of [...roots].sort()) visit(root, []);
  return [...modes].map(([path, mode]) => ({
    path: BUNDLE_LAYOUT.files + path,
    content: readFileSync(path),
    executable: (mode & 0o100) !== 0,
  }));
}

function isDataFile(path: string): boolean {
  return statOf(path)?.isFile() === true && !isScript(path) && !path.endsWith('.node');
}

/** Whether the paths are equal, or one is inside the other. */
function overlap(left: string, right: string): boolean {
  const [shorter, longer] = [join(left, '/'), join(right, '/')].sort();
  return longer.startsWith(shorter);
}

function statOf(path: string): ReturnType<typeof statSync> {
  return statSync(path, { throwIfNoEntry: false });
}
