import { createHash, randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { BuildOptions } from 'esbuild';

const OPTIONS: BuildOptions = {
  format: 'esm',
  platform: 'node',
  target: `node${process.versions.node}`,
  sourcemap: 'inline',
  sourcesContent: false,
  write: false,
  logLevel: 'silent',
};

/** Loading esbuild costs as much as starting an evaluator, so it waits for a file that the cache does not have. */
function esbuild(): typeof import('esbuild') {
  return createRequire(import.meta.url)('esbuild');
}

/** A TypeScript file as an ES module. Each version of a file is transpiled once per host, not once per evaluator. */
export async function transpile(path: string): Promise<string> {
  const stamp = `//${digest(JSON.stringify(OPTIONS), String(configTime(dirname(path))), readFileSync(path))}`;
  const entry = cacheEntry(path);
  const cached = entry && attempt(() => readFileSync(entry, 'utf8'));
  if (cached?.startsWith(stamp)) return cached.slice(stamp.length);

  const { outputFiles } = await esbuild().build({ ...OPTIONS, entryPoints: [path], outdir: dirname(path) });
  const code = outputFiles?.[0].text as string;
  if (entry) {
    const draft = `${entry}.${randomUUID()}`;
    attempt(() => writeFileSync(draft, stamp + code));
    attempt(() => renameSync(draft, entry));
  }
  return code;
}

/** The file that a bundler would find: through tsconfig paths, without an extension, or as a folder's index. */
export async function resolveLikeBundler(specifier: string, importer: string): Promise<string | undefined> {
  let found: string | undefined;
  await esbuild().build({
    ...OPTIONS,
    stdin: { contents: '' },
    plugins: [
      {
        name: 'resolve',
        setup(build): void {
          build.onStart(async () => {
            const { path, external } = await build.resolve(specifier, {
              kind: 'import-statement',
              resolveDir: dirname(importer),
            });
            if (path && !external) found = path;
          });
        },
      },
    ],
  });
  return found;
}

/** When the nearest tsconfig.json changed, since its options shape the output. */
function configTime(directory: string): number | undefined {
  const time = statSync(join(directory, 'tsconfig.json'), { throwIfNoEntry: false })?.mtimeMs;
  return time ?? (dirname(directory) === directory ? undefined : configTime(dirname(directory)));
}

/** Undefined unless the cache folder is this user's alone: its contents get run. */
function cacheEntry(path: string): string | undefined {
  const user = process.getuid?.();
  const directory = join(tmpdir(), `shoal-cache-${user}`);
  attempt(() => mkdirSync(directory, { mode: 0o700, recursive: true }));
  const stats = attempt(() => lstatSync(directory));
  const isPrivate = stats?.isDirectory() && stats.uid === user && (stats.mode & 0o077) === 0;
  return isPrivate ? join(directory, digest(path)) : undefined;
}

function digest(...parts: (string | Uint8Array)[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
}

/** The cache is only a shortcut, so a full or read-only disk is no reason to fail. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
