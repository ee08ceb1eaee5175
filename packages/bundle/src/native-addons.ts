import { readFileSync } from 'node:fs';
import type { Metafile } from 'esbuild';

/** Packages whose job is to find and load an addon for the package that calls them. */
const ADDON_LOADERS = /^(bindings|node-gyp-build(-optional-packages)?|(@mapbox\/)?node-pre-gyp)$/;

/** The installed package that holds a file, or undefined for the user's own code. */
export function packageOf(path: string): { folder: string; name: string } | undefined {
  const match = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)(?=\/)/.exec(path);
  return match ? { folder: match[0], name: match[1] } : undefined;
}

/** The packages, or files of the user's own, that need a native addon. Optional dependencies are left out. */
export function findNativeAddons(inputs: Metafile['inputs']): string[] {
  const edges = Object.entries(inputs).flatMap(([from, { imports }]) =>
    imports.filter(({ external }) => !external).map(({ path }) => ({ from: `/${from}`, to: `/${path}` })),
  );
  const nameOf = (path: string): string => packageOf(path)?.name ?? path;
  const native = new Set<string>();
  for (const { from, to } of edges) {
    if (to.endsWith('.node')) native.add(nameOf(to));
    else if (ADDON_LOADERS.test(nameOf(to)) && !ADDON_LOADERS.test(nameOf(from))) native.add(nameOf(from));
  }
  return [...native].filter((name) =>
    edges.some(({ from, to }) => nameOf(to) === name && nameOf(from) !== name && !isOptional(name, from)),
  );
}

function isOptional(name: string, importer: string): boolean {
  const owner = packageOf(importer);
  if (!owner) return false;
  const manifest = JSON.parse(readFileSync(`${owner.folder}/package.json`, 'utf8'));
  return Boolean(manifest.optionalDependencies?.[name] ?? manifest.peerDependenciesMeta?.[name]?.optional);
}
