/**
 * check-dockerfile TARBALL FOLDER: carries out the Dockerfile of docs/guides/deploying.md with a folder for each stage,
 * and asks the server that it starts. It uses this machine's Node for the base image, and needs the npm registry.
 */
import assert from 'node:assert/strict';
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { filesOf } from '../test/support/samples.ts';

const [tarball, work] = process.argv.slice(2);
const read = (path: string): string => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
const env: NodeJS.ProcessEnv = {
  ...process.env,
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_loglevel: 'error',
};
const run = (command: string, cwd: string): unknown => execSync(command, { cwd, env, stdio: ['ignore', 'ignore', 2] });

const context = join(work, 'context');
for (const [name, text] of Object.entries(filesOf(read('docs/guides/deploying.md')))) {
  mkdirSync(dirname(join(context, name)), { recursive: true });
  writeFileSync(join(context, name), text);
}
cpSync(tarball, join(context, basename(tarball)));
const { devDependencies: versions } = JSON.parse(read('package.json'));
run(`npm install --package-lock-only ./${basename(tarball)}`, context);
run(
  `npm install --package-lock-only -D typescript@${versions.typescript} @types/node@${versions['@types/node']}`,
  context,
);

let root = '';
let cwd = '';
let command: string[] = [];
for (const [, instruction, rest] of readFileSync(join(context, 'Dockerfile'), 'utf8').matchAll(/^(\w+) (.*)/gm)) {
  const words = rest.split(' ');
  if (instruction === 'FROM') root = join(work, words[2] ?? 'image');
  else if (instruction === 'WORKDIR') enter(join(root, rest));
  else if (instruction === 'COPY') copy(words);
  else if (instruction === 'RUN') run(rest, cwd);
  else if (instruction === 'ENV') Object.assign(env, Object.fromEntries([rest.split('=')]));
  else if (instruction === 'CMD') command = JSON.parse(rest);
  else assert.equal(instruction, 'USER');
}

function enter(folder: string): void {
  mkdirSync(folder, { recursive: true });
  cwd = folder;
}

function copy(words: string[]): void {
  const stage = words[0].match(/^--from=(.*)/)?.[1];
  const sources = words.slice(stage ? 1 : 0, -1).map((source) => `./${source}`);
  run(`cp -R ${sources.join(' ')} '${join(cwd, words.at(-1) ?? '')}'`, stage ? join(work, stage) : context);
}

assert.ok(!existsSync(join(cwd, 'node_modules/typescript')), 'the image holds a development dependency');
// The page says that no folder need be writable.
const settings = { HOST: '127.0.0.1', PORT: '0', TMPDIR: join(work, 'missing'), FORCE_COLOR: '0' };
const server = spawn(command[0], command.slice(1), { cwd, env: { ...env, ...settings }, stdio: ['ignore', 1, 'pipe'] });
const exited = once(server, 'exit');
try {
  const [line] = await once(createInterface({ input: server.stderr as NodeJS.ReadableStream }), 'line');
  const port = line.match(/port: (\d+)/)?.[1];
  assert.ok(port, line);
  assert.equal(await (await fetch(`http://127.0.0.1:${port}`, { headers: { connection: 'close' } })).text(), '[4,9]');
} finally {
  server.kill('SIGTERM');
}
assert.deepEqual(await exited, [0, null]);
