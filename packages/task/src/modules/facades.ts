/**
 * TypeScript allows two imports that a bundler links and Node does not: a type that is re-exported without `type`,
 * and a name that Node cannot detect in a CommonJS module. A facade is a module that adds such names to its target.
 */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { entryUrl } from '@shoal/base';
import { isScript, shoalEntry } from './file-kinds.ts';
import type { Resolver } from './resolver.ts';
import { type Transpiled, transpile } from './transpile.ts';

export interface ImportedNames {
  readonly all: string[];
  readonly reexported: string[];
}

// esbuild prints each import in one of these shapes, and gathers all exports in a last statement.
const IMPORT = /^import (?:[^\s,{*]+, )?(?:\{([^}]*)\}|\* as (\S+)) from "(.*)";$/gm;
const EXPORTS = /^export \{([^}]*)\};$/gm;

/** By specifier, the names that transpiled code imports. */
export function importedNames(code: string): Map<string, ImportedNames> {
  const exported = new Set([...code.matchAll(EXPORTS)].flatMap(([, list]) => clauses(list).map(([local]) => local)));
  const imports = new Map<string, ImportedNames>();
  for (const [, list, namespace, specifier] of code.matchAll(IMPORT)) {
    const names = imports.get(specifier) ?? { all: [], reexported: [] };
    imports.set(specifier, names);
    if (namespace) {
      const member = new RegExp(String.raw`(?<![\w$])${namespace.replaceAll('$', '\\$')}\.([\w$]+)`, 'g');
      for (const [, name] of code.matchAll(member)) names.all.push(name);
      continue;
    }
    for (const [name, local = name] of clauses(list)) {
      names.all.push(name);
      if (exported.has(local)) names.reexported.push(name);
    }
  }
  return imports;
}

/** The URL of a facade for `url`, if it needs one. `format` is what Node can tell without reading the file. */
export function facadeUrl(url: string, format: unknown, names: ImportedNames, resolver: Resolver): string | undefined {
  const path = url.startsWith('file:') ? fileURLToPath(url) : '';
  if (!isScript(path) || names.all.length === 0) return undefined;
  const target = JSON.stringify(url);
  const knownFormat = format === 'commonjs' || format === 'module' ? format : compiled(path, resolver).format;
  if (knownFormat === 'commonjs') {
    return dataUrl(`import value from ${target}; export * from ${target}; ${exportProperties(names.all)}`);
  }
  const known = names.reexported.length > 0 ? exportsOf(path, resolver, new Set()) : undefined;
  const types = known ? names.reexported.filter((name) => name !== 'default' && !known.includes(name)) : [];
  if (types.length === 0) return undefined;
  const ownDefault = known?.includes('default') ? `export { default } from ${target};` : '';
  const placeholders = [...new Set(types)].map((name) => `type as ${name}`);
  return dataUrl(`export * from ${target}; ${ownDefault} let type; export { ${placeholders} };`);
}

/** Code that exports the variable `value` as the default, and these properties of it by name. */
export function exportProperties(names: readonly string[]): string {
  const statements = [...new Set(names)]
    .filter((name) => name !== 'default' && name.isWellFormed())
    .map((name) => JSON.stringify(name))
    .map((name, index) => `const _${index} = value?.[${name}]; export { _${index} as ${name} };`);
  return `export default value; ${statements.join(' ')}`;
}

/** Undefined if only Node can tell. */
function exportsOf(path: string, resolver: Resolver, visited: Set<string>): string[] | undefined {
  if (visited.has(path)) return [];
  visited.add(path);
  const module = isScript(path) ? compiled(path, resolver) : undefined;
  if (module?.format !== 'module') return undefined;
  let names = [...module.exports];
  for (const specifier of module.starExports) {
    const entry = shoalEntry(specifier);
    const target = entry ? fileURLToPath(entryUrl(entry)) : resolver.find(specifier, path);
    const more = target && exportsOf(target, resolver, visited);
    if (!more) return undefined;
    names = names.concat(more.filter((name) => name !== 'default'));
  }
  return names;
}

function compiled(path: string, resolver: Resolver): Transpiled {
  return transpile(path, readFileSync(path), resolver.compilerOptions(path));
}

/** `a, b as c` gives `[['a'], ['b', 'c']]`. */
function clauses(list: string): string[][] {
  return list.split(',').flatMap((clause) => (clause.trim() ? [clause.trim().split(' as ')] : []));
}

function dataUrl(code: string): string {
  return `data:text/javascript,${encodeURIComponent(code)}`;
}
