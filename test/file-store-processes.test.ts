import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, watch } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buildSync } from 'esbuild';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { openFileStore } from '../packages/cluster/src/store/file-store.ts';
import { NEXT_FILE, STATE_FILE } from '../packages/cluster/src/store/state-directory.ts';

/** Counts upwards under two keys, with enough padding to compact often, and prints each acknowledged count. */
const WRITER = `
  import { writeSync } from 'node:fs';
  import { openFileStore } from '../packages/cluster/src/store/file-store.ts';
  const store = await openFileStore(process.argv[2]);
  let next = Number(Buffer.from(store.get('first') ?? '0'));
  async function keepWriting() {
    for (;;) {
      const count = Buffer.from(String(++next));
      await store.write([['first', count], ['padding', Buffer.alloc(100_000)], ['last', count]]);
      writeSync(1, count + '\\n');
    }
  }
  const [{ reason }] = await Promise.allSettled([keepWriting(), keepWriting()]);
  writeSync(1, reason.code + ' ' + reason.message + '\\n');
`;

const root = mkdtempSync(join(tmpdir(), 'shoal-store-'));
const script = join(root, 'writer.mjs');
buildSync({
  stdin: { contents: WRITER, resolveDir: import.meta.dirname },
  outfile: script,
  bundle: true,
  format: 'esm',
  platform: 'node',
  conditions: ['shoal-source'],
});
afterAll(() => rmSync(root, { recursive: true }));

function startWriter(directory, setUp = ':') {
  const child = spawn('sh', ['-c', `${setUp}; exec "$@"`, 'sh', process.execPath, script, directory], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => child.kill('SIGKILL'));
  const lines = [];
  const reader = createInterface(child.stdout).on('line', (line) => lines.push(line));
  return { child, lines, writing: once(reader, 'line'), ended: once(child, 'close') };
}

async function expectRecovered(directory, acknowledged) {
  const store = await openFileStore(directory);
  await store.close();
  expect(Number(Buffer.from(store.get('first')))).toBeGreaterThanOrEqual(Number(acknowledged));
  expect(store.get('last')).toEqual(store.get('first'));
  expect(readdirSync(directory)).toEqual([STATE_FILE]);
}

test('SIGKILL, as the log grows or as it is compacted, loses nothing acknowledged', async () => {
  const directory = mkdtempSync(join(root, 'd'));
  for (const file of [STATE_FILE, NEXT_FILE, STATE_FILE, NEXT_FILE]) {
    const { child, lines, writing, ended } = startWriter(directory);
    await writing;
    const watcher = watch(directory, (_, name) => name === file && child.kill('SIGKILL'));
    expect(await ended).toEqual([null, 'SIGKILL']);
    watcher.close();
    await expectRecovered(directory, lines.at(-1));
  }
});

test('a paused process keeps the directory, and a killed one does not', async () => {
  const directory = mkdtempSync(join(root, 'd'));
  const { child, lines, writing, ended } = startWriter(directory);
  await writing;
  child.kill('SIGSTOP');
  await expect(openFileStore(directory)).rejects.toThrow(/in use by a running process/);
  child.kill('SIGKILL');
  await ended;
  await expectRecovered(directory, lines.at(-1));
});

test('a write that the system cuts short fails clearly, and loses nothing acknowledged', async () => {
  const directory = mkdtempSync(join(root, 'd'));
  const { lines, ended } = startWriter(directory, 'ulimit -f 900');
  expect(await ended).toEqual([0, null]);
  expect(lines.at(-1)).toMatch(/^STORE_FAILED Cannot write the state in .*EFBIG/);
  await expectRecovered(directory, lines.at(-2));
});
