/** Turns a job and what it imports into one ES module, in the shape that `importBundled` expects. */
import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { BUNDLE_LAYOUT } from '@shoal/task';
import { ShoalError } from '@shoal/wire';
import type { BuildFailure, Message, Metafile, Plugin } from 'esbuild';
import type { BundledFile } from './archive.ts';
import { type FileReferences, findFileReferences, loaderOf } from './file-references.ts';

export interface Compiled {
  readonly files: BundledFile[];
  /** By absolute path. */
  readonly references: ReadonlyMap<string, FileReferences | undefined>;
  /** Paths in these two are relative to the root of the file system. */
  readonly inputs: Metafile['inputs'];
  readonly computedImports: Message[];
}

interface Findings {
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
  const findings: Findings = { references: new Map(), shoalEntries: new Set(['index']) };
  const known = (): string[] => [
    job,
    ...alongside,
    ...[...findings.references].filter(([, r]) => r?.usesMeta).map(([path]) => path),
  ];
  const signature = (): string => `${new Set(known()).size} ${findings.shoalEntries.size}`;
  const assumed = signature();
  const first = await build(job, known(), external, findings);
  // Only a build tells which modules may define tasks, and the main file has to list them.
  return signature() === assumed ? first : build(job, known(), external, findings);
}

async function build(job: string, roots: string[], external: readonly string[], findings: Findings): Promise<Compiled> {
  const esbuild = await import('esbuild');
  const quote = JSON.stringify;
  // Dynamic imports keep each module from running until it is asked for, as it would be outside a bundle.
  const loaders = [...new Set(roots)]
    .sort()
    .map((path) => `${quote(pathToFileURL(path))}: () => import(${quote(path)})`);
  const shoal = Object.fromEntries([...findings.shoalEntries].sort().map((name) => [name, null]));
  const { outputFiles, metafile, warnings } = await esbuild
    .build({
      stdin: {
        contents: `export const job = ${quote(pathToFileURL(job))}, modules = {${loaders}}, shoal = __shoalEntries;`,
        resolveDir: dirname(job),
      },
      banner: { js: `${PRELUDE}\nconst __shoalEntries = ${quote(shoal)};` },
      define: { 'import.meta': '__shoalMeta' },
      plugins: [fromHost(external, findings), relocate(findings)],
      absWorkingDir: '/',
      outfile: `/${BUNDLE_LAYOUT.main}`,
      sourcemap: 'linked',
      sourceRoot: 'file:///',
      sourcesContent: false,
      bundle: true,
      format: 'esm',
      platform: 'node',
      target: 'node20.19',
      // Node's own choice of a package's files, and none of its top-level code dropped.
      conditions: [],
      ignoreAnnotations: true,
      keepNames: true,
      metafile: true,
      write: false,
      logLevel: 'silent',
      logOverride: Object.fromEntries(COMPUTED_IMPORTS.map((id) => [id, 'warning'])),
    })
    .catch((failure: BuildFailure) => {
      throw failure.errors
        ? refusal(
            job,
            failure.errors.map((error) => `${placeOf(error)}: ${error.text}`),
          )
        : failure;
    });
  return {
    files: outputFiles.map(({ path, contents }) => ({ path: path.slice(1), content: Buffer.from(contents) })),
    references: findings.references,
    inputs: metafile.inputs,
    computedImports: warnings.filter(({ id }) => COMPUTED_IMPORTS.includes(id)),
  };
}

export function placeOf({ location }: Message): string {
  return location ? `/${location.file}:${location.line}` : 'esbuild';
}

export function refusal(job: string, problems: string[]): ShoalError {
  return new ShoalError('BAD_JOB', [`cannot bundle ${job}:`, ...problems.slice(0, 20)].join('\n  '));
}

/** Shoal itself, and the packages that the user says the hosts have. */
function fromHost(external: readonly string[], { shoalEntries }: Findings): Plugin {
  return {
    name: 'from-host',
    setup(build): void {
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
    },
  };
}

/** Gives each module a location of its own inside the unpacked bundle. */
function relocate({ references }: Findings): Plugin {
  return {
    name: 'relocate',
    setup(build): void {
      build.onLoad({ filter: /\.node$/, namespace: 'file' }, () => ({
        contents: 'module.exports = (() => { throw new Error("A bundle holds no native addons") })()',
      }));
      build.onLoad({ filter: /\.([cm]?[jt]s|[jt]sx)$/, namespace: 'file' }, async ({ path }) => {
        const source = await readFile(path, 'utf8');
        if (!references.has(path)) references.set(path, await findFileReferences(path, source));
        const found = references.get(path);
        if (!found) return undefined;
        const paths = found.usesCommonJsPaths
          ? ', __dirname = __shoalMeta.dirname, __filename = __shoalMeta.filename'
          : '';
        // On the first line, so that no line number moves.
        const place = `var __shoalMeta = __shoalPlace(${JSON.stringify(pathToFileURL(path).pathname)})${paths};`;
        return { contents: place + source.replace(/^\uFEFF?#!/, '//'), loader: loaderOf(path) };
      });
    },
  };
}
