import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { ROOT } from '../harness/commands.ts';

export const BROWSER_BUILD = join(ROOT, 'packages/codec/dist/browser/index.js');

const IMPORTS = [
  ['@shoal/codec', 'decode'],
  ['@shoal/codec', 'decodeMessages'],
  ['@shoal/codec', 'decode, encode'],
  ['@shoal/codec', 'decodeFrame, encodeFrame'],
  ['@shoal/codec', 'createCodec'],
  ['msgpackr', 'pack, unpack'],
  ['@msgpack/msgpack', 'decode, encode'],
  ['cbor-x', 'decode, encode'],
];

export function buildCodecPackage(): void {
  execFileSync(process.execPath, [join(ROOT, 'packages/codec/build.js')], { stdio: 'inherit' });
}

/** The bytes of browser bundles, minified and gzipped. */
export function measureBundles(): { from: string; names: string; bytes: number }[] {
  return IMPORTS.map(([from, names]) => {
    const stdin = { contents: `export { ${names} } from '${from}';`, resolveDir: ROOT };
    const { outputFiles } = buildSync({
      stdin,
      bundle: true,
      minify: true,
      format: 'esm',
      write: false,
      logLevel: 'error',
    });
    return { from, names, bytes: gzipSync(outputFiles[0].contents).length };
  });
}
