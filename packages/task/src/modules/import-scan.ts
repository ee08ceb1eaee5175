/**
 * Finds the files that a script imports. It matches patterns, because a parser would cost every evaluator its
 * start-up time, and a false match only pins one more file.
 */
import { existsSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { entryUrl, tryCall } from '@shoal/base';
import { isData, isInstalled, isOwnSource, needsTranspiling, shoalEntry } from './file-kinds.ts';
import { isPathSpecifier, type Package, type Resolver } from './resolver.ts';

export interface Imports {
  /** The user's own files, and the package.json of each package. */
  readonly files: string[];
  /** Node alone would not load the script by Shoal's rules, or not check a file that is imported later. */
  needsHooks: boolean;
}

const COMMENT_LINE = /^[ \t]*(?:\/\/.*|\/?\*\*?[ \t]+@.*\*\/[ \t]*$|\*[ \t]+@.*)/gm;
const TYPE_IMPORT = /\b(?:import|export)\s+type\s+(?:\{[^}]*\}|\*(?:\s+as\s+\w+)?|\w+)\s*from\b/g;
const GAP = String.raw`(?:\s|\/\*[^*]*\*\/)*`;
const STATIC = String.raw`(?:[}*]|\b(?:import|as)\s+[^\s'"]+)${GAP}from|\bimport`;
const CALL = String.raw`\b(?:(import|require)|(createRequire)\([^()]*\))\s*\(`;
const SPECIFIER = String.raw`(?:'([^'\n]+)'|"([^"\n]+)"|\x60([^\x60$\n]+)\x60)`;
const IMPORT = new RegExp(String.raw`(?:${STATIC}|${CALL})${GAP}${SPECIFIER}(\s*with\b)?`, 'g');
const COMPUTED_IMPORT = /(?<![\w$.])import\s*\((?!\s*(['"])[^'"\n]*\1\s*[,)])/;

export function scanImports(importer: string, text: string, resolver: Resolver): Imports {
  const code = text.replace(COMMENT_LINE, '').replace(TYPE_IMPORT, '');
  const imports: Imports = { files: [], needsHooks: needsTranspiling(importer) || COMPUTED_IMPORT.test(code) };
  for (const [, keyword, created, single, double, template, attributes] of code.matchAll(IMPORT)) {
    const call = created ? 'require' : keyword;
    const specifier = pathOrName(single ?? double ?? template);
    if (isBuiltin(specifier)) continue;
    const entry = shoalEntry(specifier);
    if (entry) {
      imports.needsHooks ||= call !== 'require' && required(specifier, importer) !== fileURLToPath(entryUrl(entry));
      continue;
    }
    const installed = isPathSpecifier(specifier) ? undefined : resolver.findPackage(specifier, importer);
    const found = resolver.find(specifier, importer);
    const targets = found ? [found] : exportedFiles(specifier, importer, installed, resolver);
    const own = targets.filter(isOwnSource);
    imports.files.push(...own);
    const manifest = installed && join(installed.folder, 'package.json');
    if (manifest && existsSync(manifest)) imports.files.push(manifest);
    if (call === 'require') continue;
    const nodeResolvesOtherwise = (): boolean =>
      found !== undefined && !nodeFinds(found, specifier, importer, installed);
    const nodeCannotLoad = targets.some((path) => needsTranspiling(path) || (isData(path) && !attributes));
    const loadsLater = call === 'import' && own.length > 0;
    imports.needsHooks ||= nodeCannotLoad || loadsLater || nodeResolvesOtherwise();
  }
  return imports;
}

function pathOrName(specifier: string): string {
  const path = specifier.startsWith('file:///') ? fileURLToPath(specifier) : specifier;
  return path.replace(/\?.*/, '');
}

function nodeFinds(found: string, specifier: string, importer: string, installed: Package | undefined): boolean {
  if (!installed) return found === resolve(dirname(importer), specifier);
  return found === (installed.subpath ? join(installed.folder, installed.subpath) : required(specifier, importer));
}

/** What the `exports` or `imports` of a package.json may choose. For a linked package, that is any of its exports. */
function exportedFiles(specifier: string, importer: string, from: Package | undefined, resolver: Resolver): string[] {
  if (!from) return [required(specifier, importer) ?? []].flat();
  if (isInstalled(from.folder)) return [];
  const targets = JSON.stringify(from.manifest.exports ?? {}).match(/(?<=")\.\/[^"]+(?="[^:]|"$)/g) ?? [];
  const chosen = required(specifier, importer) ?? [];
  return targets.flatMap((target) => resolver.findAt(join(from.folder, target)) ?? []).concat(chosen);
}

function required(specifier: string, importer: string): string | undefined {
  return tryCall(() => createRequire(importer).resolve(specifier));
}
