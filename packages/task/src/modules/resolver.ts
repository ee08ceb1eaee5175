import { readFileSync, realpathSync, statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { entryUrl, getOrInsert, messageOf, tryCall } from '@shoal/base';
import type { PathsMatcher } from 'get-tsconfig';
import { digest } from './digest.ts';
import { cached } from './disk-cache.ts';
import { isData, isInstalled, needsTranspiling, shoalEntry } from './file-kinds.ts';

export interface Package {
  readonly folder: string;
  readonly subpath: string;
  readonly manifest: Manifest;
}

interface Manifest {
  readonly main?: string;
  readonly module?: string;
  readonly exports?: unknown;
}

interface Config {
  readonly compilerOptions: object;
  readonly matchPaths: PathsMatcher | null;
}

export type PlainConfigs = [folder: string, config: Config | undefined][];

const OWN_EXTENSIONS = ['.ts', '.tsx', '.jsx', '.js', '.json'];
const INSTALLED_EXTENSIONS = ['.js', '.json', '.ts', '.tsx', '.jsx'];

const require = createRequire(entryUrl('index'));

export function isPathSpecifier(specifier: string): boolean {
  return /^(\.\.?(\/|$)|\/)/.test(specifier);
}

/**
 * What Shoal adds to Node's rules for finding a module. The module hooks, the bundler and the source scan all ask
 * this first. It reads each tsconfig.json and package.json once, so it serves one run or one bundle.
 */
export class Resolver {
  private readonly configs = new Map<string, Config | undefined>();
  private readonly manifests = new Map<string, Manifest>();

  /** The configs read so far that map no names, by folder. They can be sent to another thread's `adoptConfigs`. */
  plainConfigs(): PlainConfigs {
    return [...this.configs].filter(([, config]) => !config?.matchPaths);
  }

  /** Saves loading the tsconfig.json parser. */
  adoptConfigs(configs: PlainConfigs): void {
    for (const [folder, config] of configs) this.configs.set(folder, config);
  }

  /** The real path of the file that `importer` means. Undefined leaves the answer to Node's rules. */
  find(specifier: string, importer: string): string | undefined {
    if (isPathSpecifier(specifier)) {
      const path = resolve(dirname(importer), specifier);
      return /(^|\/)\.{0,2}$/.test(specifier) ? this.findInFolder(path) : this.findAt(path);
    }
    if (isBuiltin(specifier) || shoalEntry(specifier)) return undefined;
    const installed = this.findPackage(specifier, importer);
    const mapped = !installed || this.mayShadow(specifier, importer) ? this.findMapped(specifier, importer) : undefined;
    const shadowsWithData = mapped !== undefined && isData(mapped) && !isData(specifier);
    if (!installed || (mapped && !shadowsWithData && !mapped.startsWith(`${installed.folder}/`))) return mapped;
    const { folder, subpath, manifest } = installed;
    if (manifest.exports) return undefined;
    return subpath ? this.findAt(join(folder, subpath)) : this.findInFolder(folder);
  }

  /** `path` may lack its extension, say `.js` for `.ts`, or name a folder. */
  findAt(path: string): string | undefined {
    return findFile(path) ?? this.findInFolder(path);
  }

  findPackage(specifier: string, importer: string): Package | undefined {
    const [, name, subpath] = /^((?:@[^/]+\/)?[^/#:]+)(?:\/|$)(.*)/.exec(specifier) ?? [];
    if (!name) return undefined;
    for (let above = dirname(importer); ; above = dirname(above)) {
      const link = join(above, 'node_modules', name);
      if (kindOf(link) === 'folder') {
        const folder = realpathSync.native(link);
        return { folder, subpath, manifest: this.manifestOf(folder) };
      }
      if (above === dirname(above)) return undefined;
    }
  }

  /** Those of the nearest tsconfig.json, with all that it extends. */
  compilerOptions(path: string): object {
    return this.configOf(dirname(path))?.compilerOptions ?? {};
  }

  /** Only `paths` can hide an installed package, and only from TypeScript: Node may have loaded the driver's JavaScript. */
  private mayShadow(specifier: string, importer: string): boolean {
    if (!needsTranspiling(importer)) return false;
    const { paths = {} }: { paths?: object } = this.compilerOptions(importer);
    return Object.keys(paths).some((pattern) => {
      const [prefix, suffix] = pattern.split('*');
      return suffix === undefined ? specifier === prefix : specifier.startsWith(prefix) && specifier.endsWith(suffix);
    });
  }

  private findMapped(specifier: string, importer: string): string | undefined {
    let targets: string[] = [];
    try {
      targets = this.configOf(dirname(importer))?.matchPaths?.(specifier) ?? [];
    } catch (error) {
      // Compiled JavaScript is often deployed without the packages that its tsconfig.json extends.
      if (needsTranspiling(importer)) throw error;
    }
    return targets.map((target) => this.findAt(target)).find((path) => path && !/\.d\.[cm]?ts$/.test(path));
  }

  private findInFolder(folder: string): string | undefined {
    if (kindOf(folder) !== 'folder') return undefined;
    const { main, module } = this.manifestOf(folder);
    for (const entry of [main, main && `${main}/index`, 'index', module]) {
      const path = typeof entry === 'string' && entry !== '' && findFile(resolve(folder, entry));
      if (path) return path;
    }
    return undefined;
  }

  private manifestOf(folder: string): Manifest {
    const path = join(folder, 'package.json');
    return getOrInsert(this.manifests, folder, () => (kindOf(path) === 'file' ? readAt(path, parseManifest) : {}));
  }

  private configOf(folder: string): Config | undefined {
    if (isInstalled(`${folder}/`)) return undefined;
    return getOrInsert(this.configs, folder, () => {
      const path = ['tsconfig.json', 'jsconfig.json'].map((name) => join(folder, name)).find(kindOf);
      if (path) return readAt(path, readConfig);
      return folder === dirname(folder) ? undefined : this.configOf(dirname(folder));
    });
  }
}

function readAt<T>(path: string, parse: (path: string) => T): T {
  try {
    return parse(path);
  } catch (cause) {
    throw new Error(`cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}

function parseManifest(path: string): Manifest {
  return JSON.parse(new TextDecoder().decode(readFileSync(path))) ?? {};
}

/** Loading the parser slows every evaluator's start, so a config that is plain data, from one file, is cached. */
function readConfig(path: string): Config {
  const text = readFileSync(path, 'utf8');
  // A backslash could spell `extends` with an escape.
  if (/extends|\\/.test(text)) return parseConfig(path);
  const plain = cached(path, digest(readFileSync(require.resolve('get-tsconfig')), text), () => {
    const config = parseConfig(path);
    // The parser reads the file itself, so it may have seen a later edit.
    return config.matchPaths || readFileSync(path, 'utf8') !== text ? null : config;
  });
  return plain ?? parseConfig(path);
}

function parseConfig(path: string): Config {
  const library: typeof import('get-tsconfig') = require('get-tsconfig');
  const config = library.parseTsconfig(path);
  return { compilerOptions: config.compilerOptions ?? {}, matchPaths: library.createPathsMatcher({ path, config }) };
}

function findFile(path: string): string | undefined {
  const extensions = isInstalled(path) ? INSTALLED_EXTENSIONS : OWN_EXTENSIONS;
  const sources = [path.replace(/\.([cm]?)js$/, '.$1ts'), path.replace(/\.jsx?$/, '.tsx')];
  const found = [path, ...extensions.map((extension) => path + extension), ...sources].find(
    (candidate) => kindOf(candidate) === 'file',
  );
  return found && realpathSync.native(found);
}

function kindOf(path: string): 'file' | 'folder' | undefined {
  // It throws if a part of the path is a file, or may not be read.
  const stats = tryCall(() => statSync(path, { throwIfNoEntry: false }));
  return stats && (stats.isDirectory() ? 'folder' : 'file');
}
