import { readFileSync } from 'node:fs';
import { isBuiltin, type LoadFnOutput, type LoadHook, type ResolveFnOutput, type ResolveHook } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { entryUrl } from '@shoal/base';
import { withFullNamespaces } from './commonjs-namespace.ts';
import { exportEach, facadeUrl, type ImportedNames, importedNames } from './facades.ts';
import { isData, isOwnSource, isScript, needsTranspiling, shoalEntry } from './file-kinds.ts';
import { compiled } from './module-exports.ts';
import type { Resolver } from './resolver.ts';
import { changedCode, sourceDigest } from './source-digest.ts';
import { transpile } from './transpile.ts';

type Resolution = ResolveFnOutput | Promise<ResolveFnOutput>;

/** Shoal's own imports follow Node's rules. */
const SHOAL_FOLDER = new URL('.', entryUrl('index')).href;

const REQUIRE = "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);";

/**
 * Node's module hooks for a user's code. They are synchronous unless Node's own next hook is not, so they serve both
 * `register` and `registerHooks`. `pinned` gives the digest that a file had when the job started, and `onUnpinned`
 * gets that of each other file of the user's that loads.
 */
export function createHooks(
  resolver: Resolver,
  pinned: (path: string) => string | undefined,
  onUnpinned: (path: string, digest: string) => void,
): { resolve: ResolveHook; load: LoadHook } {
  /** By the importer's URL. Each entry serves the static import only, which Node resolves before the module runs. */
  const unlinked = new Map<string, Map<string, ImportedNames>>();

  const resolve: ResolveHook = (specifier, context, next) => {
    const { parentURL = '', conditions } = context;
    if ([...conditions].includes('require') || parentURL.startsWith(SHOAL_FOLDER)) return next(specifier, context);
    const names = unlinked.get(parentURL)?.get(specifier);
    unlinked.get(parentURL)?.delete(specifier);
    const link = (found: ResolveFnOutput): ResolveFnOutput => {
      const url = names && facadeUrl(found.url, found.format, names, resolver);
      return url ? { url, format: 'module', shortCircuit: true } : found;
    };
    // A job gets the copy of Shoal that runs it, so it needs none of its own.
    const entry = shoalEntry(specifier);
    if (entry) return link({ url: entryUrl(entry).href, format: 'module', shortCircuit: true });

    const path = parentURL.startsWith('file:') ? resolver.find(specifier, fileURLToPath(parentURL)) : undefined;
    // The `exports` and `imports` of a package.json may say `.js` for `.ts` too.
    const retry = (error: { url?: string }): Resolution => {
      const source = error?.url?.startsWith('file:') && resolver.findAt(fileURLToPath(error.url));
      if (!source) throw error;
      return next(pathToFileURL(source).href, context);
    };
    let found: Resolution;
    try {
      found = next(path ? pathToFileURL(path).href : specifier, context);
    } catch (error) {
      found = retry(error as object);
    }
    return found instanceof Promise ? found.catch(retry).then(link) : link(found);
  };

  const load: LoadHook = (url, context, next) => {
    if (!url.startsWith('file:')) return next(url, context);
    const path = fileURLToPath(url);
    // A query asks for a fresh copy of the file.
    const isFresh = new URL(url).search !== '';
    const expected = isFresh ? undefined : pinned(path);
    if (!expected && !isFresh && isOwnSource(path)) onUnpinned(path, sourceDigest(path, readFileSync(path), resolver));
    const isRequired = [...(context.conditions ?? [])].includes('require');
    const isBareData = isData(path) && !context.importAttributes?.type && !isRequired;
    if (!expected && !isBareData && !needsTranspiling(path)) return next(url, context);

    const source = readFileSync(path);
    if (expected && expected !== sourceDigest(path, source, resolver)) throw changedCode(path);
    if (isBareData) return asModule(dataModule(path, new TextDecoder().decode(source)));
    if (!needsTranspiling(path)) return next(url, context);
    const { code, format, callsRequire, dynamicImports } = transpile(path, source, resolver.compilerOptions(path));
    if (format === 'commonjs') return { format, source: code, shortCircuit: true };
    unlinked.set(url, importedNames(code));
    const linked = withFullNamespaces(code, dynamicImports, (specifier) => mayBeCommonJs(specifier, path, resolver));
    return asModule(callsRequire ? withRequire(linked) : linked);
  };

  return { resolve, load };
}

function mayBeCommonJs(specifier: string, importer: string, resolver: Resolver): boolean {
  if (isBuiltin(specifier) || shoalEntry(specifier)) return false;
  try {
    const path = resolver.find(specifier, importer);
    if (!path || !isOwnSource(path)) return true;
    return isScript(path) && compiled(path, resolver).format === 'commonjs';
  } catch {
    // The import itself reports the fault, if it ever runs.
    return false;
  }
}

function asModule(source: string): LoadFnOutput {
  return { format: 'module', source, shortCircuit: true };
}

/** JSON goes through `require`, so that importing and requiring it give one object, as in a bundle. */
function dataModule(path: string, text: string): string {
  if (!path.endsWith('.json')) return `export default ${JSON.stringify(text)};`;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw new SyntaxError(`${path}: ${(cause as Error).message}`);
  }
  const keys = typeof value === 'object' && !Array.isArray(value) ? Object.keys(value ?? {}) : [];
  return `${REQUIRE} const value = require(${JSON.stringify(path)}), read = (name) => value[name]; export default value; ${exportEach(keys)}`;
}

/** A bundle links `require` in any file. It goes on the first line, so that no line number moves. */
function withRequire(code: string): string {
  return REQUIRE + code.replace(/^#!/, '//');
}
