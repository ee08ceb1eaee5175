/** Turns a job and what it imports into one ES module, in the shape that `importBundled` expects. */
import { readFile } from 'node:fs/promises';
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
  Resolver,
  readSourceMap,
  transpile,
} from '@shoal/task';
import type { BuildFailure, Message, Metafile, OnLoadResult, PluginBuild } from 'esbuild';
import type { BundledFile } from './archive.ts';
import { type FileReferences, findFileReferences } from './file-references.ts';

export interface Compiled {
  readonly files: BundledFile[];
  /** By absolute path. */
  readonly references: ReadonlyMap<string, FileReferences | undefined>;
  /** Its paths are relative to the root of the file system. */
  readonly inputs: Metafile['inputs'];
  /** Each as `path:line`. */
  readonly computedImports: string[];
}

interface BuildState {
  readonly resolver: Resolver;
  /** The code of the files that were transpiled, by absolute path. */
  readonly transpiled: Map<string, string>;
  readonly references: Map<string, FileReferences | undefined>;
  readonly shoalEntries: Set<string>;
}

const COMPUTED_IMPORTS = ['unsupported-dynamic-import', 'unsupported-require-call'];

const PRELUDE = `
const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);
function __shoalPlace(path) {
  const url = new URL('./${BUNDLE_LAYOUT.files}' + path, import.meta.url).href;
  const filename = require('node:url').fileURLToPath(url);
  return { url, filename, dirname: require('node:path').dirname(filename) };
}`;

export async function compile(
  job: string,
  external: readonly string[],
  alongside: readonly string[],
): Promise<Compiled> {
  const state: BuildState = {
    resolver: new Resolver(),
    transpiled: new Map(),
    references: new Map(),
    shoalEntries: new Set(['index']),
  };
  const roots = (): Set<string> => {
    const mayDefineTasks = [...state.references.keys()].filter((path) => state.references.get(path)?.usesMeta);
    return new Set([job, ...alongside, ...mayDefineTasks]);
  };
  const signature = (): string => `${roots().size} ${state.shoalEntries.size}`;
  const assumed = signature();
  const first = await build(job, roots(), external, state);
  // Only a build tells which modules may define tasks, and the main file has to list them.
  return signature() === assumed ? first : build(job, roots(), external, state);
}

async function build(
  job: string,
  roots: Set<string>,
  external: readonly string[],
  state: BuildState,
): Promise<Compiled> {
  const esbuild = await import('esbuild');
  const quote = JSON.stringify;
  const setup = (build: PluginBuild): void => {
    leaveToHost(build, external, state);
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
    references: state.references,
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

/** Shoal itself, and the packages that the user says the hosts have. */
function leaveToHost(build: PluginBuild, external: readonly string[], { shoalEntries }: BuildState): void {
  build.onResolve({ filter: /^shoal(\/[\w-]+)?$/ }, ({ path }) => {
    const entry = path.split('/')[1] ?? 'index';
    shoalEntries.add(entry);
    return { path, namespace: 'host', pluginData: `__shoalEntries[${JSON.stringify(entry)}]` };
  });
  if (external.length > 0) {
    build.onResolve({ filter: /^[^./]/ }, ({ path, namespace }) => {
      if (namespace === 'host') return { path, external: true };
      if (!external.some((name) => path === name || path.startsWith(`${name}/`))) return undefined;
      // Unlike import, require looks in NODE_PATH.
      return { path, namespace: 'host', pluginData: `require(${JSON.stringify(path)})` };
    });
  }
  build.onLoad({ filter: /./, namespace: 'host' }, (module) => ({
    contents: `module.exports = ${module.pluginData}`,
  }));
}

/** Resolves and transpiles each file as a local run does, and gives it a location of its own inside the unpacked bundle. */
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
  build.onResolve({ filter: /./, namespace: 'file' }, ({ path, importer }) => {
    const found = resolver.find(path, importer);
    return found ? { path: found } : undefined;
  });
  build.onLoad({ filter: /\.node$/, namespace: 'file' }, () => ({
    contents: 'module.exports = (() => { throw new Error("A bundle holds no native addons") })()',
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
