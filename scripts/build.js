// Builds dist/: every entry point with its shared chunks in one folder, and with --types the declarations.
// It is plain Node, because npm runs it for an install from git, where the workspace is not linked.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { inlinePacker, PACKER_LICENCE } from '../packages/codec/inline-packer.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));
const packages = readdirSync(join(root, 'packages'));

/** The root's package.json may not name the workspace's packages, so no package manager links them there. */
function linkPackages() {
  const scope = join(root, 'node_modules/@shoal');
  mkdirSync(scope, { recursive: true });
  for (const name of packages.filter((name) => !existsSync(join(scope, name)))) {
    symlinkSync(join('../../packages', name), join(scope, name));
  }
}

const entryFiles = ['src', ...packages.map((name) => `packages/${name}/src/entries`)]
  .map((folder) => join(root, folder))
  .filter(existsSync)
  .flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.ts'));

/**
 * esbuild loads every chunk that a file imports, so one name from a package's index would bring in the whole package.
 * It does see through `export *`, so each of the index's statements becomes a module of its own behind one. The packages
 * that evaluators load whole stay as they are: many small chunks load more slowly than a few large ones.
 */
const splitIndexes = {
  name: 'split-indexes',
  setup(build) {
    build.onLoad({ filter: /\/packages\/(driver|host|data)\/src\/index\.ts$/ }, ({ path }) => {
      const contents = readFileSync(path, 'utf8').replace(
        /^export \{[^}]*\} from '.*';$/gm,
        (statement) => `export * from ${JSON.stringify(`reexport:${statement.replaceAll('\n', '')}`)};`,
      );
      return { contents, loader: 'ts', pluginData: dirname(path) };
    });
    build.onResolve({ filter: /^reexport:/ }, ({ path, pluginData }) => ({
      path: path.slice('reexport:'.length),
      namespace: `reexport-${basename(dirname(pluginData))}`,
      sideEffects: false,
      pluginData,
    }));
    build.onLoad({ filter: /^export / }, ({ path, pluginData }) => ({
      contents: path,
      loader: 'ts',
      resolveDir: pluginData,
    }));
  },
};

/** The hooks' thread starts in every process that loads TypeScript, and shares no objects with it. One file loads fastest. */
const isStandalone = (file) => basename(file) === 'module-hooks.ts';

async function buildCode(files, { splitting }) {
  await build({
    entryPoints: Object.fromEntries(files.map((file) => [basename(file, '.ts'), file])),
    outdir: dist,
    absWorkingDir: root,
    bundle: true,
    splitting,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    conditions: ['shoal-source'],
    // Every evaluator loads the packer, which as a package takes twice as long as the whole codec.
    plugins: [splitIndexes, inlinePacker],
    external: Object.keys(readJson('package.json').dependencies),
    logLevel: 'warning',
  });
}

/** The dashboard's page, with its libraries inside and their licences beside it. */
async function buildPage() {
  const page = join(root, 'packages/dashboard/src/page');
  const outdir = join(dist, 'dashboard');
  await build({
    entryPoints: ['app.tsx', 'index.html', 'icon.svg'].map((file) => join(page, file)),
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    loader: { '.html': 'copy', '.svg': 'copy' },
    conditions: ['shoal-source'],
    banner: { js: '/* Includes Preact and uPlot: see LICENSES.txt */' },
    logLevel: 'warning',
  });
  const licenceOf = (name) => `${name}\n\n${readFileSync(join(root, 'node_modules', name, 'LICENSE'), 'utf8')}`;
  writeFileSync(join(outdir, 'LICENSES.txt'), ['preact', 'uplot'].map(licenceOf).join('\n\n'));
}

/** The packages' declarations go in a node_modules of their own, where the entries' imports find them. npm packs it only by name. */
function buildTypes() {
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--build', 'src'], { cwd: root, stdio: 'inherit' });
  const copy = (project, to) =>
    cpSync(join(root, project, '.types'), to, { recursive: true, filter: (file) => !file.endsWith('.tsbuildinfo') });
  copy('src', join(dist, 'types'));
  for (const { path } of readJson('src/tsconfig.json').references) {
    const { name, type, exports } = readJson('src', path, 'package.json');
    const folder = join(dist, 'types/node_modules', name);
    copy(join('src', path), join(folder, 'src'));
    const types = Object.entries(exports).map(([subpath, target]) => [
      subpath,
      (target['shoal-source'] ?? target).replace('.ts', '.d.ts'),
    ]);
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, type, exports: Object.fromEntries(types) }));
  }
}

linkPackages();
rmSync(dist, { recursive: true, force: true });
await Promise.all([
  buildCode(
    entryFiles.filter((file) => !isStandalone(file)),
    { splitting: true },
  ),
  buildCode(entryFiles.filter(isStandalone), { splitting: false }),
  buildPage(),
]);
writeFileSync(join(dist, 'LICENSES.txt'), PACKER_LICENCE);
if (process.argv.includes('--types')) buildTypes();
