/** What a module exports, as far as its source tells. */
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { entryUrl } from '@shoal/base';
import { isOwnSource, isScript, needsTranspiling, shoalEntry } from './file-kinds.ts';
import type { Resolver } from './resolver.ts';
import { type Transpiled, transpile } from './transpile.ts';

export interface ModuleExports {
  readonly values: string[];
  /** The CommonJS modules that `export *` reaches, whose names are known only once they have run. */
  readonly commonJs: string[];
}

export function compiled(path: string, resolver: Resolver): Transpiled {
  return transpile(path, readFileSync(path), needsTranspiling(path) ? resolver.compilerOptions(path) : {});
}

/** Undefined if only Node can tell. */
export function exportsOf(path: string, resolver: Resolver): ModuleExports | undefined {
  const found: ModuleExports = { values: [], commonJs: [] };
  const paths = new Set([path]);
  for (const file of paths) {
    if (!isScript(file)) return undefined;
    const { format, exports, starExports } = compiled(file, resolver);
    if (format === 'commonjs') found.commonJs.push(file);
    else found.values.push(...exports.filter((name) => file === path || name !== 'default'));
    for (const specifier of starExports) {
      const entry = shoalEntry(specifier);
      const target = entry ? fileURLToPath(entryUrl(entry)) : resolver.find(specifier, file);
      if (!target) return undefined;
      paths.add(target);
    }
  }
  return found;
}

/** For a name that is no value of the module. Declaration files are not read, so a module that may have one passes. */
export function mayExportType(path: string, name: string, resolver: Resolver): boolean {
  const word = String.raw`(?<![\w$])${name.replaceAll('$', '\\$')}(?![\w$])`;
  const keyword = String.raw`(?:type|interface|namespace|module|class|enum|import|\*\s*as)`;
  const declaration = String.raw`\bexport\s+(?:(?:declare|abstract|const|type)\s+)*${keyword}\s+${word}`;
  const listed = String.raw`\bexport\s*(?:type\s*)?\{[^}]*${word}(?!\s+as\b)`;
  const pattern = new RegExp(`${declaration}|${listed}|@(?:typedef|callback)[^@]*${word}`);
  const paths = new Set<string | undefined>([path]);
  for (const file of paths) {
    if (!file || !isOwnSource(file) || existsSync(file.replace(/\.([cm]?)[jt]sx?$/, '.d.$1ts'))) return true;
    const source = readFileSync(file, 'utf8');
    if (pattern.test(source)) return true;
    for (const [, specifier] of source.matchAll(/\bexport\s*(?:type\s*)?\*\s*from\s*['"](.*?)['"]/g)) {
      paths.add(resolver.find(specifier, file));
    }
  }
  return false;
}
