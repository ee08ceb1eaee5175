/** Turns a job and what it imports into one ES module, in the shape that `importBundled` expects. */
import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ShoalError } from '@shoal/base';
import {
  BUNDLE_LAYOUT,
  COMPILE_TARGET,
  missingReexports,
  NAMESPACE_OF,
  needsTranspiling,
  originalLine,
  type Resolver,
  readSourceMap,
  transpile,
} from '@shoal/task';
import type { BuildFailure, Message, Metafile, OnLoadResult, OnResolveResult, PluginBuild } from 'esbuild';
import type { BundledFile } from './archive.ts';
import { type FileReferences, findFileReferences } from './file-references.ts';
import { packageOf } from './installed-package.ts';
import type { PackageTree } from './package-tree.ts';
import { PRELUDE } from './prelude.ts';

export interface Compiled {
  readonly files: BundledFile[];
  /** By absolute path. */
  readonly references: ReadonlyMap<string, FileReferences | undefined>;
  /** Its paths are relative to the root of the file system. */
  readonly inputs: Metafile['inputs'];
  /** Each as `path:line`. */
  readonly computedImports: string[];
}

export interface CompileOptions {
  readonly external: readonly string[];
  readonly alongside: readonly string[];
  readonly resolver: Resolver;
  /** Gains the packages with native code that the job imports, and is laid out. */
  readonly packages: PackageTree;
}

interface BuildState extends CompileOptions {
  readonly job: string;
  /** The code of the files that were transpiled, by absolute path. */
  readonly transpiled: Map<string, string>;
  readonly references: Map<string, FileReferences | undefined>;
  readonly shoalEntries: Set<string>;
}

const COMPUTED_IMPORTS = ['unsupported-dynamic-import', 'unsupported-require-call'];

/** Marks a question to esbuild's own resolver, which the plugin hears too. */
const OWN_QUESTION = Symbol();

export async function compile(job: string, options: CompileOptions): Promise<Compiled> {
  const { alongside, packages } = options;
  const state: BuildState = {
    ...options,
    job,
    transpiled: new Map(),
    references: new Map(),
    shoalEntries: new Set(['index']),
  };
  const roots = (): Set<string> => {
    const mayDefineTasks = [...state.references.keys()].filter((path) => state.references.get(path)?.usesMeta);
    return new Set([job, ...alongside, ...mayDefineTasks]);
  };
  const signature = (): string => `${roots().size} ${state.shoalEntries.size} ${packages.size}`;
  // Only a build tells which modules may define tasks and which packages travel, and the main file has to name them.
  for (;;) {
    const assumed = signature();
    packages.layOut();
    const compiled = await build(roots(), state);
    if (signature() === assumed) return compiled;
  }
}

async function build(roots: Set<string>, state: BuildState): Promise<Compiled> {
  const { job } = state;
  const esbuild = await import('esbuild');
  const quote = JSON.stringify;
  const setup = (build: PluginBuild): void => {
    leaveToHost(build, state);
    resolveLikeRun(build, state);
    loadLikeRun(build, state);
  };
  // Dynamic imports keep each module from running until it is asked for, as it would be outside a bundle.
  const loaders = [...roots].sort().map((path) => `${quote(pathToFileURL(path))}: () => import(${quote(path)})`);
  const shoal = Object.fromEntries([...state.shoalEntries].sort().map((name) => [name, null]));
  const { outputFiles, metafile, warnings } = await esbuild
    .build({
      stdin: {
        contents: `export const job = ${quote(pathToFileURL(job))}, modules = {${loaders}}, shoal = __shoalEntries;`,
        resolveDir: dirname(job),
      },
      banner: { js: `${PRELUDE}\nconst __shoalEntries = ${quote(shoal)};` },
      define: { 'import.meta': '__shoalMeta' },
      plugins: [{ name: 'shoal', setup }],
      // The plugin has applied the user's tsconfig.json, and dropped the unused imports that it allows to go.
      tsconfigRaw: { compilerOptions: { verbatimModuleSyntax: true } },
      absWorkingDir: '/',
      outfile: `/${BUNDLE_LAYOUT.main}`,
      sourcemap: 'linked',
      sourceRoot: 'file:///',
      sourcesContent: false,
      bundle: true,
      format: 'esm',
      platform: 'node',
      target: COMPILE_TARGET,
      // Node's own choice of a package's files, and none of its top-level code dropped.
      conditions: ['module-sync'],
      ignoreAnnotations: true,
      keepNames: true,
      metafile: true,
      write: false,
      logLevel: 'silent',
      logOverride: Object.fromEntries(COMPUTED_IMPORTS.map((id) => [id, 'warning'])),
    })
    .catch((failure: BuildFailure) => {
      if (!failure.errors) throw failure;
      const problems = failure.errors.map((error) => `${locationOf(error, state)}: ${error.text}`);
      throw bundleError(job, problems);
    });
  const computed = warnings.filter(({ id }) => COMPUTED_IMPORTS.includes(id));
  return {
    files: outputFiles.map(({ path, text }) => ({
      path: path.slice(1),
      content: Buffer.from(path.endsWith('.map') ? text : withNodeInterop(text)),
    })),
    references: new Map([...state.references].filter(([path]) => path.slice(1) in metafile.inputs)),
    inputs: metafile.inputs,
    computedImports: computed.map((warning) => locationOf(warning, state)),
  };
}

/**
 * esbuild's namespace of a CommonJS module has live bindings, and takes `exports.default` for the default. It has no
 * option for Node's rules, so its helper is replaced. A dependency's own copy comes after the first file's comment.
 */
function withNodeInterop(code: string): string {
  const helpersEnd = code.indexOf('\n// ');
  const helpers = code
    .slice(0, helpersEnd)
    .replace(/^var __toESM\d* = /m, (start) => `${start}${NAMESPACE_OF}, __shoalUnused = `);
  return helpers + code.slice(helpersEnd);
}

function locationOf({ location }: Message, { transpiled }: BuildState): string {
  if (!location) return 'esbuild';
  const path = `/${location.file}`;
  const map = readSourceMap(transpiled.get(path) ?? '', path);
  return `${path}:${(map && originalLine(map, location.line, location.column)) ?? location.line}`;
}

export function bundleError(job: string, problems: string[]): ShoalError {
  return new ShoalError('BAD_JOB', [`cannot bundle ${job}:`, ...problems.slice(0, 20)].join('\n  '));
}

/** A module that is not compiled: its value is that of `code`. esbuild would take a name in .mjs for an ES module's. */
function loadedBy(code: string, name: string): OnResolveResult {
  return { path: `${name}.cjs`, namespace: 'host', pluginData: code };
}

/** Shoal itself, and the packages that the user says the hosts have. */
function leaveToHost(build: PluginBuild, { external, shoalEntries }: BuildState): void {
  build.onResolve({ filter: /^shoal(\/[\w-]+)?$/ }, ({ path }) => {
    const entry = path.split('/')[1] ?? 'index';
    shoalEntries.add(entry);
    return loadedBy(`__shoalEntries[${JSON.stringify(entry)}]`, path);
  });
  if (external.length > 0) {
    build.onResolve({ filter: /^[^./]/ }, ({ path }) => {
      if (!external.some((name) => path === name || path.startsWith(`${name}/`))) return undefined;
      return loadedBy(`__shoalExternal(${JSON.stringify(path)})`, path);
    });
  }
  build.onLoad({ filter: /./, namespace: 'host' }, (module) => ({
    contents: `module.exports = ${module.pluginData}`,
  }));
}

/** Finds each file as a local run does. One in a package that travels as installed is loaded from there. */
function resolveLikeRun(build: PluginBuild, { job, resolver, packages }: BuildState): void {
  build.onResolve({ filter: /./, namespace: 'file' }, async ({ path, importer, kind, resolveDir, pluginData }) => {
    if (pluginData === OWN_QUESTION) return undefined;
    const found = resolver.find(path, importer);
    const named = /^[^./]/.test(path) && !isBuiltin(path) ? resolver.findPackage(path, importer)?.folder : undefined;
    const folder = found && !found.startsWith(`${named}/`) ? packageOf(found)?.folder : named;
    if (!folder || job.startsWith(`${folder}/`) || !packages.takes(folder, importer)) {
      return found ? { path: found } : undefined;
    }
    const file = found ?? (await build.resolve(path, { importer, kind, resolveDir, pluginData: OWN_QUESTION })).path;
    if (!file.startsWith(`${folder}/`)) return undefined;
    // Node runs no TypeScript in a package.
    if (needsTranspiling(file)) return { path: file };
    const place = `./${packages.placeOf(folder)}${file.slice(folder.length)}`;
    return loadedBy(`__shoalRequire(${JSON.stringify(place)})`, file);
  });
}

/** Transpiles each file as a local run does, and gives it a location of its own inside the unpacked bundle. */
function loadLikeRun(build: PluginBuild, { resolver, references, transpiled }: BuildState): void {
  const load = async (path: string): Promise<OnLoadResult> => {
    const bytes = await readFile(path);
    if (needsTranspiling(path)) transpiled.set(path, transpile(path, bytes, resolver.compilerOptions(path)).code);
    const code = transpiled.get(path) ?? bytes.toString();
    const missing = needsTranspiling(path) ? missingReexports(code, path, resolver) : [];
    if (missing.length > 0)
      return { errors: missing.map((text) => ({ text, location: { file: path.slice(1), line: 1 } })) };
    // Only in TypeScript does esbuild take a re-export that it cannot find for a type.
    const loader = needsTranspiling(path) ? 'ts' : 'js';
    if (!references.has(path)) references.set(path, await findFileReferences(path, code));
    const found = references.get(path);
    if (!found) return { contents: code, loader };
    const paths = found.usesCommonJsPaths ? ', __dirname = __shoalMeta.dirname, __filename = __shoalMeta.filename' : '';
    // On the first line, so that no line number moves.
    const place = `var __shoalMeta = __shoalPlace(${JSON.stringify(pathToFileURL(path).pathname)})${paths};`;
    return { contents: place + code.replace(/^\uFEFF?#!/, '//'), loader };
  };
  build.onLoad({ filter: /\.node$/, namespace: 'file' }, ({ path }) => ({
    contents: `module.exports = __shoalRequire(${JSON.stringify(`./${BUNDLE_LAYOUT.files}${path}`)})`,
  }));
  build.onLoad({ filter: /\.([cm]?[jt]s|[jt]sx)$/, namespace: 'file' }, ({ path }) =>
    load(path).catch((failure: BuildFailure) => {
      if (!failure.errors) throw failure;
      return {
        errors: failure.errors.map(({ text, location }) => ({ text, location: { ...location, file: path } })),
      };
    }),
  );
}
