/** The first code to run on a host, which may have only Node. It finds or fetches Shoal, and hands over to the agent. */
import { ROOT_PREFIX } from '@shoal/bundle';
import { CHECK_NODE, UNPACK_RUNTIME } from '@shoal/bundle/runtime';
import { REQUEST_PREFIX } from './agent-protocol.ts';

const SCRIPT = `
import crypto from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import url from 'node:url';
import zlib from 'node:zlib';
${CHECK_NODE}
${UNPACK_RUNTIME}
const { stdin, stdout, stderr } = process;
if (stdin.isTTY) stdin.setRawMode(true);
const lines = readline.createInterface({ input: stdin })[Symbol.asyncIterator]();
for (const stream of [stdout, stderr]) stream.on('error', () => {});
async function ask(request) {
  for (const stream of [stdout, stderr]) stream.write('${REQUEST_PREFIX}' + JSON.stringify(request) + '\\n');
  for (const parts = []; ; ) {
    const { value: line, done } = await lines.next();
    if (done) throw new Error('the agent got nothing on stdin: the launcher must pass it on, and no login script may read it');
    if (line[0] === '+') parts.push(Buffer.from(line.slice(1), 'base64'));
    const answer = line[0] === '{' ? JSON.parse(line) : {};
    if (answer.to === request.what) return parts.length > 0 ? Buffer.concat(parts) : answer.value;
  }
}
function differs([file, hash]) {
  try {
    return crypto.createHash('sha256').update(fs.readFileSync(file)).digest('hex') !== hash;
  } catch (error) {
    return true;
  }
}
async function fetchRuntime(id) {
  const root = path.join(os.tmpdir(), '${ROOT_PREFIX}' + process.getuid());
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });
  if (fs.lstatSync(root).uid !== process.getuid() || fs.statSync(root).uid !== process.getuid() || fs.statSync(root).mode & 0o022) {
    throw new Error('other users may write to ' + root + ': remove it, or set TMPDIR');
  }
  const folder = path.join(root, 'runtimes', id);
  if (fs.existsSync(folder)) return folder;
  const draft = folder + '-' + crypto.randomUUID();
  unpack(await ask({ what: 'runtime' }), draft);
  if (process.platform === 'linux') unpack(await ask({ what: 'native' }), draft);
  try {
    fs.renameSync(draft, folder);
  } catch (error) {
    fs.rmSync(draft, { recursive: true });
    if (!fs.existsSync(folder)) throw error;
  }
  return folder;
}
async function main() {
  const boot = await ask({ what: 'boot' });
  const { id, folder, files } = boot.runtime;
  const fetched = files.some(differs) ? await fetchRuntime(id) : undefined;
  const agent = await import(url.pathToFileURL(path.join(fetched || folder, 'agent.js')));
  await agent.serve(boot, { ask, differs, fetched });
}
main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});`;

/**
 * Some launchers hand their words to a shell and some do not, so none may need quoting. The script cannot come on
 * stdin: on a terminal Node would start a REPL, which keeps a history. It prints each request on both of its outputs,
 * since a launcher may pass on only one.
 */
export const BOOTSTRAP_FLAGS: readonly string[] = [`--import=data:text/javascript,${toPlainWord(SCRIPT)}`, '--eval=0'];

function toPlainWord(script: string): string {
  const escaped = encodeURIComponent(script.replace(/\n */g, '\n'));
  return escaped.replace(/[!'()*~]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
}
