import { createRequire } from 'node:module';
import { basename, dirname, extname } from 'node:path';
import { entryUrl } from '@shoal/base';
import type { BuildOptions, Loader } from 'esbuild';
import { digest } from './digest.ts';
import { cached } from './disk-cache.ts';
import { needsTranspiling } from './file-kinds.ts';

export interface Transpiled {
  /** With an inline source map. Empty for JavaScript, which runs as it is. */
  readonly code: string;
  readonly format: 'module' | 'commonjs';
  /** It calls a `require` that it does not declare. */
  readonly callsRequire: boolean;
  /** Without those that come from `export *`. */
  readonly exports: readonly string[];
  /** The specifiers of its `export *` statements. */
  readonly starExports: readonly string[];
  /** The specifiers that it writes out in `import()`. */
  readonly dynamicImports: readonly string[];
}

/** The oldest Node that Shoal runs on, so that every host compiles a file alike. */
export const COMPILE_TARGET = 'node20.19';

/** Changes with the shape of `Transpiled`. */
const CACHE_FORMAT = '2';
const FREE_REQUIRE = 'unsupported-require-call';

const require = createRequire(entryUrl('index'));

/** Compiles one file, for a local run and a bundle alike. Each version is compiled once per host. */
export function transpile(path: string, source: Uint8Array, compilerOptions: object): Transpiled {
  const isCommonJs = path.endsWith('.cts');
  const loader = extname(path).replace(/^\.[cm]?/, '') as Loader;
  const options: BuildOptions = {
    format: isCommonJs ? 'cjs' : 'esm',
    define: isCommonJs ? {} : { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
    platform: 'node',
    target: COMPILE_TARGET,
    tsconfigRaw: { compilerOptions },
    outdir: dirname(path),
    absWorkingDir: dirname(path),
    sourcemap: 'inline',
    sourcesContent: false,
    charset: 'utf8',
    metafile: true,
    write: false,
    logLevel: 'silent',
    logOverride: { [FREE_REQUIRE]: 'warning' },
  };
  const key = digest(CACHE_FORMAT, require('esbuild/package.json').version, JSON.stringify(options), source);
  return cached(path, key, () => {
    // Loading esbuild costs as much as starting an evaluator, so it waits for a file that the cache does not have.
    const esbuild: typeof import('esbuild') = require('esbuild');
    const stdin = { contents: source, loader, sourcefile: basename(path), resolveDir: dirname(path) };
    const { outputFiles = [], metafile, warnings } = esbuild.buildSync({ ...options, stdin });
    const [{ text }] = outputFiles;
    const [input] = Object.values(metafile?.inputs ?? {});
    const [output] = Object.values(metafile?.outputs ?? {});
    const isModule = needsTranspiling(path) ? !isCommonJs : input.format === 'esm';
    return {
      code: needsTranspiling(path) ? text : '',
      format: isModule ? 'module' : 'commonjs',
      callsRequire: warnings.some(({ id }) => id === FREE_REQUIRE),
      exports: output.exports,
      dynamicImports: output.imports.filter(({ kind }) => kind === 'dynamic-import').map(({ path }) => path),
      starExports: [...text.matchAll(/^export \* from "(.*)";$/gm)].map(([, specifier]) => specifier),
    };
  });
}
