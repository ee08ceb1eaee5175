import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { BUNDLE_LIMITS, idOf, pack } from '../packages/bundle/src/archive.ts';
import { BundleStore } from '../packages/bundle/src/bundle-store.ts';
import { testFolder } from './support/folder.ts';

const bundleOf = (text, path = 'a/b.txt') => pack([{ path, content: Buffer.from(text) }]);

async function openStore() {
  const directory = join(testFolder(), 'bundles');
  return { directory, store: await BundleStore.open(directory) };
}

test('downloads once, and lets two stores share a private folder', async () => {
  const { directory, store } = await openStore();
  const other = await BundleStore.open(directory);
  const { id, bytes } = await bundleOf('one');
  const download = vi.fn(async () => bytes);
  const [folder] = await Promise.all([
    store.unpack(id, download),
    store.unpack(id, download),
    other.unpack(id, async () => bytes),
  ]);
  await store.unpack(id, download);
  expect(download.mock.calls.length).toBeLessThanOrEqual(1);
  expect(readFileSync(join(folder, 'a/b.txt'), 'utf8')).toBe('one');
  expect(readdirSync(directory).sort()).toEqual([id, `${id}.gz`]);
  expect(statSync(directory).mode & 0o777).toBe(0o700);
});

test('a file has the same modification time on every host', async () => {
  const { id, bytes } = await bundleOf('one');
  const folder = await (await openStore()).store.unpack(id, async () => bytes);
  expect(statSync(join(folder, 'a/b.txt')).mtime).toEqual(new Date('2000-01-01T00:00:00Z'));
});

test('refuses wrong bytes, bad ids, too many bytes and a folder that others can write', async () => {
  const { directory, store } = await openStore();
  const { id } = await bundleOf('one');
  await expect(store.put(id, Buffer.from('two'))).rejects.toThrow('another SHA-256');
  await expect(store.read('../x')).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  await expect(store.put(id, new Uint8Array(BUNDLE_LIMITS.bytes + 1))).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
  });
  expect(readdirSync(directory)).toEqual([]);
  const junk = Buffer.from('junk');
  await expect(store.unpack(idOf(junk), async () => junk)).rejects.toThrow('not a usable bundle');
  chmodSync(directory, 0o777);
  await expect(BundleStore.open(directory)).rejects.toThrow('other users may write');
});

test.each(['../out', 'a/../../out', '/out', '', 'a\0'])(
  'unpacks nothing of a bundle with the path %j',
  async (path) => {
    const { directory, store } = await openStore();
    const { id, bytes } = await bundleOf('x', path);
    await expect(store.unpack(id, async () => bytes)).rejects.toThrow('bad path');
    expect(readdirSync(directory)).toEqual([`${id}.gz`]);
  },
);

test('forgets a bundle that was damaged on disk', async () => {
  const { directory, store } = await openStore();
  const { id, bytes } = await bundleOf('one');
  await store.put(id, bytes);
  expect(await store.read(id)).toEqual(bytes);
  writeFileSync(join(directory, `${id}.gz`), 'damaged');
  expect(await store.read(id)).toBeUndefined();
  expect(await store.has(id)).toBe(false);
});

test('sweeps by age and then by size, but never what is in use or new', async () => {
  const { directory, store } = await openStore();
  const age = (name, days) => utimesSync(join(directory, name), 0, Date.now() / 1000 - days * 86_400);
  const ids = [];
  for (const days of [30, 20, 2, 0]) {
    const { id, bytes } = await bundleOf(String(days));
    await store.unpack(id, async () => bytes);
    age(`${id}.gz`, days);
    ids.push(id);
  }
  mkdirSync(join(directory, 'draft-left'));
  age('draft-left', 1);
  const kept = () => ids.map((id) => existsSync(join(directory, id)));
  await store.sweep([ids[0]]);
  expect(kept()).toEqual([true, false, true, true]);
  // A sparse file, which takes no room.
  truncateSync(join(directory, `${ids[3]}.gz`), 2 ** 31 + 1);
  await store.sweep([ids[0]]);
  expect(kept()).toEqual([true, false, false, true]);
  expect(readdirSync(directory)).toHaveLength(4);
});
