// Builds dist/ in chunks that part where the imports of the entries do. A bundler leaves out a chunk that nothing uses,
// and with it msgpackr, which it could not drop from a single file.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const ENTRIES = [
  'index',
  'create-codec',
  'messagepack/reader',
  'messagepack/writer',
  'frames/tape-reader',
  'frames/tape-writer',
  'streams/messages',
  'streams/frames',
];

/** All that msgpackr's packer needs of its unpacker, which it extends, and which is nearly half of its size. */
const UNPACKER = `
  export class Unpackr { constructor(options) { Object.assign(this, options); } }
  export class C1Type {}
  export const FLOAT32_OPTIONS = {}, mult10 = [], typedArrays = [];
  export function addExtension() {}`;

const withoutUnpacker = {
  name: 'without-unpacker',
  setup(plugin) {
    plugin.onLoad({ filter: /msgpackr[\\/]unpack\.js$/ }, () => ({ contents: UNPACKER }));
  },
};

process.chdir(fileURLToPath(new URL('.', import.meta.url)));

const options = {
  absWorkingDir: process.cwd(),
  entryPoints: ENTRIES.map((name) => `src/${name}.ts`),
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2023',
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
await build({ ...options, outdir: 'dist', packages: 'external' });
await build({ ...options, outdir: 'dist/browser', platform: 'browser', plugins: [withoutUnpacker] });
const licence = readFileSync(new URL('LICENSE', import.meta.resolve('msgpackr')), 'utf8');
writeFileSync('dist/browser/LICENSES.txt', `These files include msgpackr's packer.\n\n${licence}`);
