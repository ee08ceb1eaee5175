import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { tryCall } from '@shoal/base';
import type { Resolver } from '@shoal/task';
import { filesBelow } from './file-collector.ts';
import { type Platform, platformOfAddon } from './platform.ts';

interface Manifest {
  readonly name?: string;
  readonly dependencies?: object;
  readonly optionalDependencies?: object;
  readonly peerDependencies?: object;
  readonly peerDependenciesMeta?: Record<string, { readonly optional?: boolean }>;
  readonly os?: string | string[];
  readonly cpu?: string | string[];
  readonly libc?: string | string[];
  readonly napi?: object;
}

export interface Dependency {
  readonly name: string;
  readonly folder: string;
  readonly optional: boolean;
}

/** The installed package that holds a file, or undefined for the user's own code. */
export function packageOf(path: string): { folder: string; name: string } | undefined {
  const match = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)(?=\/)/.exec(path);
  return match ? { folder: match[0], name: match[1] } : undefined;
}

function manifestOf(folder: string): Manifest {
  return tryCall(() => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))) ?? {};
}

export function nameOf(folder: string): string {
  return packageOf(`${folder}/`)?.name ?? manifestOf(folder).name ?? basename(folder);
}

export function filesOf(folder: string): Iterable<string> {
  return filesBelow(folder, ['node_modules', '.git']);
}

/** Those that are installed. */
export function dependenciesOf(folder: string, resolver: Resolver): Dependency[] {
  const { dependencies, optionalDependencies = {}, peerDependencies, peerDependenciesMeta = {} } = manifestOf(folder);
  const names = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies, ...peerDependenciesMeta });
  return names.sort().flatMap((name) => {
    const found = resolver.findPackage(name, join(folder, 'package.json'));
    const optional = name in optionalDependencies || peerDependenciesMeta[name]?.optional === true;
    return found && !found.subpath ? { name, folder: found.folder, optional } : [];
  });
}

/** Its installed optional dependencies that name a cpu, which is how prebuilt binaries are published. */
export function prebuiltOf(folder: string, resolver: Resolver): { folder: string; platforms: Platform[] }[] {
  return dependenciesOf(folder, resolver).flatMap(({ folder, optional }) => {
    const manifest = manifestOf(folder);
    return optional && manifest.cpu !== undefined ? { folder, platforms: declaredPlatforms(manifest) } : [];
  });
}

/** What the machine code of a package and of its `prebuilt` binaries runs on. Undefined if there is none. */
export function platformsOf(folder: string, prebuilt: ReturnType<typeof prebuiltOf>): Platform[] | undefined {
  // A linked folder is the user's own source, unless it builds an addon.
  const mayHaveAddons = packageOf(`${folder}/`) || existsSync(join(folder, 'binding.gyp')) || manifestOf(folder).napi;
  const addons = mayHaveAddons ? [...filesOf(folder)].filter((path) => path.endsWith('.node')) : [];
  if (prebuilt.length === 0 && addons.length === 0) return undefined;
  return [
    ...prebuilt.flatMap(({ platforms }) => platforms),
    ...addons.flatMap((path) => platformOfAddon(readFileSync(path)) ?? []),
  ];
}

export function buildsOf(folder: string): string[] {
  return Object.entries(manifestOf(folder).optionalDependencies ?? {}).map(([name, range]) => `${name}@${range}`);
}

function declaredPlatforms(manifest: Manifest): Platform[] {
  const [systems, cpus, libcs] = [manifest.os, manifest.cpu, manifest.libc].map((field) => {
    const named = [field ?? []].flat().filter((value) => !/^(!|any$|wasm32$)/.test(value));
    return named.length > 0 ? named : [undefined];
  });
  return systems.flatMap((os) => cpus.flatMap((cpu) => libcs.map((libc) => ({ os, cpu, libc }))));
}
