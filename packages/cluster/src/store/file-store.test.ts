import * as fs from 'node:fs';
import { open, statfs, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openFileStore, SLACK_BYTES } from './file-store.ts';
import { NEXT_FILE, STATE_FILE } from './state-directory.ts';

vi.mock('node:fs/promises', async (original) => {
  const actual = await original();
  return { ...actual, statfs: vi.fn(actual.statfs), symlink: vi.fn(actual.symlink) };
});

const root = fs.mkdtempSync(join(tmpdir(), 'shoal-store-'));
const probe = await open(root);
const fileHandle = Object.getPrototypeOf(probe);
await probe.close();
afterEach(() => vi.restoreAllMocks());
afterAll(() => fs.rmSync(root, { recursive: true }));

const bytes = (text) => new TextEncoder().encode(text);
const changes = (object) => Object.entries(object).map(([key, text]) => [key, text === null ? undefined : bytes(text)]);
const contents = (store) => Object.fromEntries(store.entries('').map(([key, v]) => [key, Buffer.from(v).toString()]));
const stateOf = (directory) => fs.readFileSync(join(directory, STATE_FILE));
const modeOf = (...path) => fs.statSync(join(...path)).mode & 0o777;
const failure = (message, code = 'STORE_FAILED') => ({ code, message: expect.stringMatching(message) });

function directoryWith(files = {}) {
  const directory = fs.mkdtempSync(join(root, 'd'));
  for (const [name, data] of Object.entries(files)) fs.writeFileSync(join(directory, name), data);
  return directory;
}

/** Opens, makes each write, closes, and returns what the store held. */
async function session(directory, ...writes) {
  const store = await openFileStore(directory);
  for (const write of writes) await store.write(changes(write));
  await store.close();
  return contents(store);
}

describe('reads and writes', () => {
  test('behave as a map, before the sync and after reopening', async () => {
    const key = fc.oneof(fc.constantFrom('', 'a', 'a/1', '\ufeffa', '__proto__'), fc.string({ unit: 'binary' }));
    const write = fc.array(fc.tuple(key, fc.option(fc.uint8Array(), { nil: undefined })), { maxLength: 4 });
    const property = fc.asyncProperty(fc.array(fc.array(write), { maxLength: 4 }), async (sessions) => {
      const directory = directoryWith();
      const model = new Map();
      const sorted = (prefix) =>
        [...model.keys()].sort().flatMap((k) => (k.startsWith(prefix) && model.get(k) ? [[k, model.get(k)]] : []));
      for (const writes of [...sessions, []]) {
        const store = await openFileStore(directory);
        expect(store.entries('')).toEqual(sorted(''));
        for (const write of writes) {
          store.write(write);
          for (const [key, value] of write) model.set(key, value);
          for (const [key] of write) expect(store.get(key)).toEqual(model.get(key));
          expect(store.entries('a')).toEqual(sorted('a'));
        }
        await store.close();
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 15 });
  });

  test('values are copied, and large ones survive', async () => {
    const directory = directoryWith();
    const store = await openFileStore(directory);
    const value = Buffer.alloc(1_500_000, 'x');
    const written = ['a', 'b'].map((key) => store.write([[key, value]]));
    value.fill('y');
    await Promise.all([...written, store.close(), store.close()]);
    const expected = { a: 'x'.repeat(value.length), b: 'x'.repeat(value.length) };
    expect(contents(store)).toEqual(expected);
    expect(await session(directory)).toEqual(expected);
    await expect(store.write([])).rejects.toMatchObject(failure(/closed/));
  });

  test('concurrent writes share one sync, and none resolves before it', async () => {
    const store = await openFileStore(directoryWith());
    const events = [];
    const { datasync } = fileHandle;
    vi.spyOn(fileHandle, 'datasync').mockImplementation(async function () {
      await datasync.call(this);
      events.push('sync');
    });
    const writes = [...Array.from({ length: 500 }, (_, i) => changes({ [i]: 'v' })), []];
    await Promise.all(writes.map((write, i) => store.write(write).then(() => events.push(i))));
    expect(events).toEqual(['sync', ...writes.keys()]);
    await store.close();
  });

  test('disk use follows the live data', async () => {
    const directory = directoryWith();
    const store = await openFileStore(directory);
    for (let i = 0; i < 12; i++) {
      await store.write([['big', Buffer.alloc(400_000)], ...changes({ [i]: 'kept' })]);
      expect(stateOf(directory).length).toBeLessThan(2 * 401_000 + SLACK_BYTES);
    }
    await store.write([['big', Buffer.alloc(2 * SLACK_BYTES)]]);
    await store.write(changes({ big: null }));
    expect(stateOf(directory).length).toBeLessThan(300);
    await store.close();
    expect(Object.values(await session(directory))).toEqual(Array(12).fill('kept'));
  });

  test('a refused write changes nothing, and the store goes on', async () => {
    const directory = directoryWith();
    const store = await openFileStore(directory, {
      keyBytes: 4,
      writeBytes: 50,
      backlogBytes: 70,
      totalBytes: 90,
      keys: 3,
    });
    const refuses = (write, message, code = 'LIMIT_EXCEEDED') =>
      expect(store.write([['a', undefined], ...write])).rejects.toMatchObject(failure(message, code));
    const [short, long] = ['s'.repeat(30), 'l'.repeat(40)];
    const first = store.write(changes({ b: long }));
    await refuses(changes({ c: short }), /waiting for the disk/);
    await first;
    await store.write(changes({ a: '', c: '' }));
    await refuses([['\ud800', bytes('')]], /surrogate/, 'INVALID_ARGUMENT');
    await refuses([['k', 'text']], /Uint8Array/, 'INVALID_ARGUMENT');
    await refuses(changes({ ééé: '' }), /4 bytes in a key, not 6/);
    await refuses(changes({ d: long }), /in one write/);
    await refuses(changes({ d: short }), /in all/);
    await refuses(changes({ d: '', e: '' }), /3 keys/);
    await store.close();
    expect(contents(store)).toEqual({ a: '', b: long, c: '' });
    expect(await session(directory)).toEqual(contents(store));
  });
});

describe('interruption and damage', () => {
  const BEFORE = { a: '1', b: '2' };
  const AFTER = { b: '2', c: '3' };

  async function history() {
    const directory = directoryWith();
    await session(directory, BEFORE);
    const before = stateOf(directory);
    await session(directory, { a: null, c: '3' });
    return { before, after: stateOf(directory) };
  }

  test('a write cut at any byte is kept whole or not at all, and the log goes on', async () => {
    const { before, after } = await history();
    for (let end = before.length; end <= after.length; end++) {
      // After a power cut, the unwritten part of a file may read as zeros.
      for (const zeros of [0, 40]) {
        const cut = Buffer.concat([before, after.subarray(before.length, end), Buffer.alloc(zeros)]);
        const directory = directoryWith({ [STATE_FILE]: cut });
        await session(directory, { d: '4' });
        expect(await session(directory)).toEqual({ ...(end === after.length ? AFTER : BEFORE), d: '4' });
      }
    }
  });

  test('a compaction cut at any byte leaves the old file in charge', async () => {
    const { before, after } = await history();
    for (let end = 0; end <= before.length; end++) {
      const directory = directoryWith({ [STATE_FILE]: after, [NEXT_FILE]: before.subarray(0, end) });
      expect(await session(directory)).toEqual(AFTER);
      expect(fs.readdirSync(directory)).toEqual([STATE_FILE]);
    }
  });

  test('acknowledged data that is flipped or cut at any byte is refused, and left as found', async () => {
    const { after } = await history();
    for (let at = 0; at < after.length; at++) {
      const flip = (mask) => Buffer.from(after.map((byte, i) => (i === at ? byte ^ mask : byte)));
      for (const damaged of [flip(1), flip(0xff), after.subarray(0, at)]) {
        const directory = directoryWith({ [STATE_FILE]: damaged });
        await expect(openFileStore(directory)).rejects.toMatchObject(failure(/damaged/));
        expect(stateOf(directory).equals(damaged)).toBe(true);
      }
    }
  });

  test.each([
    ['write', 'v'],
    ['datasync', 'v'],
    ['write', null],
    ['sync', null],
  ])('after one failed %s, with the big value set to %s, nothing is acknowledged', async (method, big) => {
    const directory = directoryWith();
    // Deleting a big value forces a compaction.
    await session(directory, { a: '1', big: big ?? 'x'.repeat(2 * SLACK_BYTES) });
    const store = await openFileStore(directory);
    let queued: Promise<unknown> | undefined;
    vi.spyOn(fileHandle, method).mockImplementationOnce(async () => {
      queued = store.write(changes({ a: 'queued' })).catch((error) => error);
      throw new Error('ENOSPC: no space left on device');
    });
    await expect(store.write(changes({ big }))).rejects.toMatchObject(failure(/no space left/));
    expect(await queued).toMatchObject(failure(/no space left/));
    await expect(store.write(changes({ a: 'later' }))).rejects.toMatchObject(failure(/no space left/));
    expect(() => store.get('a')).toThrow(/no space left/);
    await store.close();
    expect(fs.readdirSync(directory)).toEqual([STATE_FILE]);
    expect(Object.entries(await session(directory))).toEqual([
      ['a', '1'],
      ['big', expect.any(String)],
    ]);
  });
});

describe('formats', () => {
  const fixture = fs.readFileSync(new URL('fixtures/format-1.state', import.meta.url));

  test('a file in format 1 keeps opening', async () => {
    const expected = { empty: '', 'groups/wörld': 'rank 1', 'jobs/1': 'finished' };
    expect(await session(directoryWith({ [STATE_FILE]: fixture }))).toEqual(expected);
  });

  test('a newer format is refused', async () => {
    const newer = Buffer.from(fixture);
    newer.writeUInt32LE(2, 8);
    newer.writeUInt32LE(crc32(newer.subarray(0, 20)), 20);
    await expect(session(directoryWith({ [STATE_FILE]: newer }))).rejects.toMatchObject(failure(/format 2.*Upgrade/));
  });
});

describe('the directory', () => {
  test('is private, however long its path', async () => {
    const directory = join(root, 'long '.repeat(30), 'state');
    const store = await openFileStore(directory);
    expect(modeOf(directory)).toBe(0o700);
    expect(fs.readdirSync(directory).map((name) => modeOf(directory, name))).toEqual([0o600, 0o600]);
    await store.close();
    fs.chmodSync(directory, 0o777);
    fs.chmodSync(join(directory, STATE_FILE), 0o644);
    await session(directory);
    expect([modeOf(directory), modeOf(directory, STATE_FILE)]).toEqual([0o700, 0o600]);
  });

  test('is locked outside Linux too, however long its path', async () => {
    vi.stubEnv('SHOAL_NO_LINUX', '1');
    onTestFinished(() => void vi.unstubAllEnvs());
    const directory = join(root, 'folders '.repeat(30), 'state');
    const store = await openFileStore(directory);
    await expect(session(directory)).rejects.toMatchObject(failure(/in use/));
    await store.write(changes({ a: '1' }));
    await store.close();
    expect(fs.readdirSync(directory)).toEqual([STATE_FILE]);
    expect(await session(directory)).toEqual({ a: '1' });
    expect(symlink).toHaveBeenCalled();
    for (const [, link] of symlink.mock.calls) expect(fs.existsSync(link)).toBe(false);
  });

  test('keeps its mode if it holds other files, and is refused if other users can write to it', async () => {
    const directory = directoryWith({ notes: '' });
    fs.chmodSync(directory, 0o755);
    await session(directory);
    expect(modeOf(directory)).toBe(0o755);
    fs.chmodSync(directory, 0o777);
    await expect(session(directory)).rejects.toMatchObject(failure(/other users/));
    await expect(session(join(directory, 'notes'))).rejects.toMatchObject(failure(/notes/));
    await expect(session('')).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  });

  test('goes to one of several contenders', async () => {
    const directory = directoryWith();
    const outcomes = await Promise.allSettled([1, 2, 3].map(() => openFileStore(directory)));
    const stores = outcomes.flatMap(({ value }) => value ?? []);
    expect(stores).toHaveLength(1);
    expect(outcomes.flatMap(({ reason }) => reason ?? [])).toMatchObject([failure(/in use/), failure(/in use/)]);
    await stores[0].close();
  });

  test("is taken from another host's lock only on a local file system", async () => {
    const directory = directoryWith({ 'shoal.lock.elsewhere.1': '' });
    statfs.mockResolvedValueOnce({ type: 0x6969 });
    await expect(session(directory)).rejects.toMatchObject(failure(/another host.*shoal.lock.elsewhere.1/));
    statfs.mockResolvedValueOnce({ type: 0xef53 });
    expect(await session(directory)).toEqual({});
  });

  test('once removed, takes no more writes', async () => {
    const directory = directoryWith();
    const store = await openFileStore(directory);
    fs.rmSync(directory, { recursive: true });
    await expect(store.write(changes({ a: '1' }))).rejects.toMatchObject(failure(/removed/));
    await store.close();
  });
});
