import { readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ShoalError } from '@shoal/base';
import { BUNDLE_LAYOUT, isScript, Resolver, requireUnchanged } from '@shoal/task';
import { type Bundle, type BundledFile, pack } from './archive.ts';
import { bundleError, type Compiled, compile } from './compile.ts';
import { FileCollector, filesBelow } from './file-collector.ts';
import { packageOf } from './installed-package.ts';
import { type BundleManifest, MANIFEST_FILE } from './manifest.ts';
import { PackageTree } from './package-tree.ts';
import { type NativeCode, type Platform, platformOfAddon } from './platform.ts';

/** Packages whose job is to search for the addon of the package that calls them. */
const ADDON_LOADERS = /^(bindings|node-gyp-build(-optional-packages)?|(@mapbox\/)?node-pre-gyp)$/;

/** What a bundle holds besides the code that its job imports, and what it leaves out. */
export interface BundleOptions {
  /**
   * `--include`: files and folders to bring along, which keep their places relative to the job's modules.
   * An installed package's folder travels with its dependencies, and is loaded as it is.
   */
  readonly include?: readonly string[];
  /** `--external`: packages that every host has, in a folder on NODE_PATH. */
  readonly external?: readonly string[];
  /** Modules with tasks that the job's file does not import. */
  readonly alongside?: readonly string[];
  /** Called if the job has native packages, for the hosts' platforms. Default: every installed build travels. */
  readonly platforms?: () => Promise<readonly Platform[]>;
}

export interface BundledJob extends Bundle {
  readonly warnings: string[];
  /** The native code that a host must be able to run, if there is any. */
  readonly native?: readonly NativeCode[];
}

/**
 * Bundles a job without running it. What would break in the user's own code is refused. The same in a dependency is
 * a warning, since many packages have such code on paths that few callers reach.
 */
export async function bundleJob(path: string, options: BundleOptions = {}): Promise<BundledJob> {
  const { include = [], external = [], alongside = [] } = options;
  if (!statOf(path)?.isFile()) throw new ShoalError('BAD_JOB', `there is no job file at ${resolve(path)}`);
  const job = realpathSync(path);
  const resolver = new Resolver();
  const packages = new PackageTree(resolver, ['shoal', ...external]);
  for (const asset of include.map((named) => resolve(named))) {
    if (packageOf(`${asset}/`)?.folder === asset && statOf(join(asset, 'package.json')))
      packages.add(realpathSync(asset));
  }
  const { files, references, inputs, computedImports } = await compile(job, {
    external,
    alongside,
    resolver,
    packages,
  });

  const problems = findAddonSearches(inputs).map(
    (module) => `${module} searches for a native addon: require the .node file by its path`,
  );
  const warnings = new Set<string>();
  const report = (place: string, fault: string, advice: string): void => {
    const name = packageOf(place)?.name;
    if (name) warnings.add(`${name} ${fault}. If it fails, add --include ${packageOf(place)?.folder}`);
    else problems.push(`${place} ${fault}: ${advice}`);
  };
  for (const place of computedImports) {
    report(place, 'imports a module by a computed name', 'write the name out in each import');
  }

  const assets = new Set(Object.keys(inputs).flatMap((input) => (isAddon(input) ? `/${input}` : [])));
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

  const collector = new FileCollector();
  for (const root of [...assets].sort()) {
    for (const file of filesBelow(root)) collector.add(file, BUNDLE_LAYOUT.files + file);
  }
  if (packages.size > 0 && options.platforms) packages.narrow(await options.platforms());
  packages.collect(collector);
  const native = [...packages.nativeCode(), ...ownNativeCode([...assets].filter(isAddon).sort())];
  const bundle = await pack([...files, ...manifestFor(native, include), ...collector.read()]);
  return { ...bundle, ...(native.length > 0 && { native }), warnings: [...warnings].sort() };
}

/** Bundles modules, given by URL, for a driver in this process. The bundle holds the code that the driver has loaded. */
export async function bundleLoaded(
  modules: readonly string[],
  options: Omit<BundleOptions, 'alongside'>,
): Promise<BundledJob> {
  const [first, ...others] = modules.map((url) => fileURLToPath(url));
  if (!first) throw new ShoalError('BAD_JOB', 'no task is defined yet: import the tasks first, or list their modules');
  const bundle = await bundleJob(first, { ...options, alongside: others });
  for (const url of modules) requireUnchanged(url);
  return bundle;
}

/** The user's own modules that leave it to a package to find their addon, which it would not in a bundle. */
function findAddonSearches(inputs: Compiled['inputs']): string[] {
  const isLoader = ({ path }: { path: string }): boolean => ADDON_LOADERS.test(packageOf(`/${path}`)?.name ?? '');
  return Object.entries(inputs)
    .filter(([path, { imports }]) => !packageOf(`/${path}`) && !path.endsWith('<stdin>') && imports.some(isLoader))
    .map(([path]) => `/${path}`);
}

function isAddon(path: string): boolean {
  return path.endsWith('.node') && statOf(join('/', path))?.isFile() === true;
}

/** Code may choose between builds of an addon, so one that fits is enough. */
function ownNativeCode(addons: readonly string[]): NativeCode[] {
  const platforms = addons.flatMap((path) => platformOfAddon(readFileSync(path)) ?? []);
  return platforms.length > 0 ? [{ name: addons[0], platforms }] : [];
}

function manifestFor(native: NativeCode[], include: readonly string[]): BundledFile[] {
  const paths = include.map((path) => resolve(path));
  if (native.length === 0 && paths.length === 0) return [];
  const manifest: BundleManifest = { native, work: paths.length > 0 ? { cwd: process.cwd(), paths } : undefined };
  return [{ path: MANIFEST_FILE, content: Buffer.from(JSON.stringify(manifest)) }];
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
