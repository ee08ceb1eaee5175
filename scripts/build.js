// Builds dist/: every entry point with its shared chunks in one folder, and with --types the declarations.
// It is plain Node, because npm runs it for an install from git, where the workspace is not linked.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));
const packages = readdirSync(join(root, 'packages'));

/** The source file behind each `@shoal/…` specifier. */
const sources = Object.fromEntries(
  packages.flatMap((name) =>
    Object.entries(readJson('packages', name, 'package.json').exports ?? {})
      .map(([subpath, target]) => [join('@shoal', name, subpath), target['shoal-source'] ?? target])
      .filter(([, target]) => target.endsWith('.ts'))
      .map(([specifier, target]) => [specifier, join(root, 'packages', name, target)]),
  ),
);

const entryFiles = ['src', ...packages.map((name) => `packages/${name}/src/entries`)]
  .map((folder) => join(root, folder))
  .filter(existsSync)
  .flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)));

async function buildCode() {
  await build({
    entryPoints: Object.fromEntries(entryFiles.map((file) => [basename(file, '.ts'), file])),
    outdir: dist,
    absWorkingDir: root,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    alias: sources,
    external: Object.keys(readJson('package.json').dependencies),
    logLevel: 'warning',
  });
}

/** The dashboard's page, with its libraries inside and their licences beside it. */
async function buildPage() {
  const page = join(root, 'packages/cluster/src/dashboard/page');
  const outdir = join(dist, 'dashboard');
  await build({
    entryPoints: ['app.tsx', 'index.html', 'icon.svg'].map((file) => join(page, file)),
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    loader: { '.html': 'copy', '.svg': 'copy' },
    alias: sources,
    banner: { js: '/* Includes Preact and uPlot: see LICENSES.txt */' },
    logLevel: 'warning',
  });
  const licenceOf = (name) => `${name}\n\n${readFileSync(join(root, 'node_modules', name, 'LICENSE'), 'utf8')}`;
  writeFileSync(join(outdir, 'LICENSES.txt'), ['preact', 'uplot'].map(licenceOf).join('\n\n'));
}

function buildTypes() {
  const types = join(dist, 'types');
  const config = join(dist, 'tsconfig.json');
  const paths = Object.fromEntries(Object.entries(sources).map(([specifier, file]) => [specifier, [file]]));
  const compilerOptions = {
    paths,
    rootDir: root,
    outDir: types,
    noEmit: false,
    declaration: true,
    emitDeclarationOnly: true,
  };
  writeFileSync(config, JSON.stringify({ extends: '../tsconfig.json', compilerOptions, include: ['../src'] }));
  execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '-p', config], { stdio: 'inherit' });
  rmSync(config);
  for (const name of readdirSync(types, { recursive: true }).filter((file) => file.endsWith('.d.ts'))) {
    const toRelative = (specifier) =>
      specifier.startsWith('.') ? specifier : `./${relative(dirname(join(root, name)), sources[specifier])}`;
    const text = readFileSync(join(types, name), 'utf8').replace(
      /(?<=from ['"]|import\(['"])(@shoal\/|\.\.?\/)[^'"]+/g,
      (specifier) => toRelative(specifier).replace(/\.ts$/, '.js'),
    );
    writeFileSync(join(types, name), text);
  }
}

rmSync(dist, { recursive: true, force: true });
await Promise.all([buildCode(), buildPage()]);
if (process.argv.includes('--types')) buildTypes();
