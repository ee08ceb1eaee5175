/** Shoal and its dependencies as plain JavaScript, small enough for a Secret, and the script that unpacks it. */
import { readdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { brotliCompress, constants } from 'node:zlib';
import { entryUrl } from '@shoal/base';

export const SECRET_FOLDER = '/var/run/shoal';
const RUNTIME_FOLDER = '/tmp/shoal-runtime';
/** They are built for this machine. A bundled job needs no esbuild, and ws does without the other two. */
const NATIVE = ['esbuild', 'bufferutil', 'utf-8-validate'];
const CHUNK = /-[A-Z\d]{8}\.js$/;

/** For `node -e`, in syntax that an old Node can parse. Process 1 ignores a signal that it has no handler for. */
export const UNPACK_SCRIPT = `
process.on('SIGTERM', () => process.exit());
const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error('Shoal needs Node 20.19 or later, and this image has ' + process.version);
  process.exit(1);
}
const files = JSON.parse(zlib.brotliDecompressSync(fs.readFileSync('${SECRET_FOLDER}/archive')));
for (const name in files) {
  const file = path.join('${RUNTIME_FOLDER}', name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, files[name]);
}
import('${RUNTIME_FOLDER}/engine-process.js');
`.trim();

export async function packRuntime(): Promise<Buffer> {
  const { build } = await import('esbuild');
  const dist = dirname(fileURLToPath(entryUrl('index')));
  const entries = (await readdir(dist)).filter(
    (name) => name.endsWith('.js') && !CHUNK.test(name) && name !== 'cli.js',
  );
  const common = { bundle: true, write: false, platform: 'node', external: NATIVE, logLevel: 'silent' } as const;
  const [shoal, ws] = await Promise.all([
    build({
      ...common,
      entryPoints: entries.map((name) => join(dist, name)),
      outdir: RUNTIME_FOLDER,
      format: 'esm',
      splitting: true,
      banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    }),
    // Shoal loads this one with `require`, which no bundler follows.
    build({ ...common, entryPoints: [createRequire(import.meta.url).resolve('ws')] }),
  ]);
  const files = {
    ...Object.fromEntries(shoal.outputFiles.map(({ path, text }) => [basename(path), text])),
    'package.json': '{"type":"module"}',
    'node_modules/ws/index.js': ws.outputFiles[0].text,
  };
  return promisify(brotliCompress)(JSON.stringify(files), { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } });
}
