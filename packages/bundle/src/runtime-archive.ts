/** Shoal itself for a host that has only Node: two archives, each small enough for a Secret. */
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { brotliCompress, constants } from 'node:zlib';
import { entryUrl, tryCall } from '@shoal/base';
import { Resolver } from '@shoal/task';
import { type BundledFile, idOf, serialize } from './archive.ts';
import { FileCollector } from './file-collector.ts';
import { dependenciesOf } from './installed-package.ts';
import { PackageTree } from './package-tree.ts';

export { CHECK_NODE, UNPACK_RUNTIME } from './runtime-scripts.ts';

/** They are built for this machine. A bundled job needs no esbuild, and ws does without the other two. */
const LEFT_OUT = ['esbuild', 'bufferutil', 'utf-8-validate'];
const CHUNK = /-[A-Z\d]{8}\.js$/;
/** The rest of koffi is its source and its manual. */
const NATIVE_PART_FILES = /(\.(c?js|json|node)|\/LICENSE[^/]*)$/;

/** The entry points of this copy of Shoal. Each names its chunks by their hashes, so together they identify the build. */
export function runtimeEntries(): string[] {
  const dist = dirname(fileURLToPath(entryUrl('index')));
  return readdirSync(dist)
    .filter((name) => name.endsWith('.js') && !CHUNK.test(name) && name !== 'cli.js')
    .sort()
    .map((name) => join(dist, name));
}

/** A hash of what the archives are made from, so that a host's cache is asked without packing them. */
export function runtimeId(): string {
  const koffi = findKoffi();
  const prebuilt = koffi ? dependenciesOf(koffi, new Resolver()).map(({ name }) => name) : [];
  // Its dependencies are pinned there.
  const manifest = tryCall(() => readFileSync(new URL('../package.json', entryUrl('index')))) ?? Buffer.alloc(0);
  const entries = runtimeEntries().map((path) => readFileSync(path));
  return idOf(Buffer.concat([...entries, manifest, Buffer.from(prebuilt.join())]));
}

/** Shoal and its dependencies as plain JavaScript. */
export async function packRuntime(): Promise<Buffer> {
  const { build } = await import('esbuild');
  const common = { bundle: true, write: false, platform: 'node', external: LEFT_OUT, logLevel: 'silent' } as const;
  const [shoal, ws] = await Promise.all([
    build({
      ...common,
      entryPoints: runtimeEntries(),
      outdir: '/runtime',
      format: 'esm',
      splitting: true,
      banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    }),
    // Shoal loads this one with `require`, which no bundler follows.
    build({ ...common, entryPoints: [createRequire(import.meta.url).resolve('ws')] }),
  ]);
  return compress([
    ...shoal.outputFiles.map(({ path, text }) => ({ path: basename(path), content: Buffer.from(text) })),
    { path: 'package.json', content: Buffer.from('{"type":"module"}') },
    { path: 'node_modules/ws/index.js', content: Buffer.from(ws.outputFiles[0].text) },
  ]);
}

/** koffi, which gives shared memory on Linux, with the builds for Linux that are installed here. It may hold no file. */
export async function packNativePart(): Promise<Buffer> {
  const koffi = findKoffi();
  const collector = new FileCollector();
  if (koffi) {
    const resolver = new Resolver();
    const names = dependenciesOf(koffi, resolver).map(({ name }) => name);
    const otherSystems = names.filter((name) => !name.includes('-linux-'));
    const tree = new PackageTree(resolver, otherSystems);
    tree.add(koffi);
    tree.layOut();
    tree.collect(collector, (path) => NATIVE_PART_FILES.test(path));
  }
  return compress(collector.read());
}

function findKoffi(): string | undefined {
  return new Resolver().findPackage('koffi', fileURLToPath(import.meta.url))?.folder;
}

function compress(files: readonly BundledFile[]): Promise<Buffer> {
  return promisify(brotliCompress)(serialize(files), { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } });
}
