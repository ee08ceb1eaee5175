/**
 * TypeScript allows two imports that a bundler links and Node does not: a type that is re-exported without `type`,
 * and a name that Node cannot detect in a CommonJS module. A facade is a module that adds such names to its target.
 */
import { fileURLToPath, pathToFileURL } from 'node:url';
import { getOrInsert } from '@shoal/base';
import { NAMESPACE_OF } from './commonjs-namespace.ts';
import { isScript, needsTranspiling } from './file-kinds.ts';
import { compiled, exportsOf, mayExportType } from './module-exports.ts';
import type { Resolver } from './resolver.ts';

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
    const names = getOrInsert(imports, specifier, () => ({ all: [], reexported: [] }));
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
    return dataUrl(
      `export { default } from ${target}; export * from ${target}; ${exportFromCommonJs([path], names.all)}`,
    );
  }
  // Shoal and other packages are read only if a type may be re-exported from them.
  const known = names.reexported.length > 0 || needsTranspiling(path) ? exportsOf(path, resolver) : undefined;
  if (!known) return undefined;
  const isMissing = (name: string): boolean => name !== 'default' && !known.values.includes(name);
  const isType = (name: string): boolean => names.reexported.includes(name) && mayExportType(path, name, resolver);
  const added = names.all.filter(isMissing).filter((name) => known.commonJs.length > 0 || isType(name));
  if (added.length === 0) return undefined;
  const ownDefault = known.values.includes('default') ? `export { default } from ${target};` : '';
  return dataUrl(`export * from ${target}; ${ownDefault} ${exportFromCommonJs(known.commonJs, added)}`);
}

/** The names that transpiled code re-exports from a module that has no such value or type. A bundler would drop them. */
export function missingReexports(code: string, importer: string, resolver: Resolver): string[] {
  return [...importedNames(code)].flatMap(([specifier, { reexported }]) => {
    const path = reexported.length > 0 && resolver.find(specifier, importer);
    const known = path && exportsOf(path, resolver);
    if (!known || known.commonJs.length > 0) return [];
    return reexported
      .filter((name) => name !== 'default' && !known.values.includes(name) && !mayExportType(path, name, resolver))
      .map((name) => `'${specifier}' does not provide an export named '${name}'`);
  });
}

/** Code that exports each name from the first of the modules that has it, and otherwise as undefined. */
function exportFromCommonJs(paths: readonly string[], names: readonly string[]): string {
  const imports = paths.map((path, index) => `import m${index} from ${JSON.stringify(pathToFileURL(path))};`);
  return `${imports.join(' ')} const modules = [${paths.map((_, index) => `m${index}`)}], namespaceOf = ${NAMESPACE_OF};
    const read = (name) => modules.map((m) => (Object.hasOwn(namespaceOf(m), name) ? namespaceOf(m) : m)?.[name]).find((v) => v !== undefined);
    ${exportEach(names)}`;
}

/** Code that exports `read(name)` under each name. */
export function exportEach(names: readonly string[]): string {
  return [...new Set(names)]
    .filter((name) => name !== 'default' && name.isWellFormed())
    .map((name) => JSON.stringify(name))
    .map((name, index) => `const _${index} = read(${name}); export { _${index} as ${name} };`)
    .join(' ');
}

/** `a, b as c` gives `[['a'], ['b', 'c']]`. */
function clauses(list: string): string[][] {
  return list.split(',').flatMap((clause) => (clause.trim() ? [clause.trim().split(' as ')] : []));
}

function dataUrl(code: string): string {
  return `data:text/javascript,${encodeURIComponent(code)}`;
}
