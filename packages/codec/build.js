// Builds dist/ in chunks that part where the imports of the entries do. A bundler leaves out a chunk that nothing uses,
// and with it msgpackr, which it could not drop from a single file.
import { rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { inlinePacker, PACKER_LICENCE } from './inline-packer.js';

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
await build({ ...options, outdir: 'dist/browser', platform: 'browser', plugins: [inlinePacker] });
writeFileSync('dist/browser/LICENSES.txt', PACKER_LICENCE);
