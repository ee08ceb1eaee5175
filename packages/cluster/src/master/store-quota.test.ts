import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { STORE_LIMITS } from '@shoal/base/store';
import { expect, onTestFinished, test } from 'vitest';
import { openFileStore } from '../store/file-store.ts';
import { Records } from './records.ts';

const limits = { ...STORE_LIMITS, totalBytes: 160_000, backlogBytes: 160_000, keys: 160 };
const OVER = { code: 'LIMIT_EXCEEDED', message: expect.stringContaining('quota') };

async function openRecords(existingBytes = 0) {
  const folder = mkdtempSync(join(tmpdir(), 'shoal-quota-'));
  const store = await openFileStore(folder, limits);
  onTestFinished(() => store.close().then(() => rmSync(folder, { recursive: true })));
  if (existingBytes > 0) await store.write([['live/old/value', new Uint8Array(existingBytes)]]);
  const records = new Records(store, { limits, folder, onDisk: true }, (error) => expect.unreachable(String(error)));
  const set = (key: string, bytes: number) => records.store.write([[`live/${key}`, new Uint8Array(bytes)]]);
  return { records, set };
}

test.each([
  ['bytes', 5000, [14, 7, 4]],
  ['keys', 0, [75, 37, 19]],
])(
  'each job that hoards %s gets half of what is left, and a small one and the master still fit',
  async (_, bytes, shares) => {
    const { records, set } = await openRecords();
    const counts = [0, 0, 0];
    for (const job of counts.keys()) {
      while (
        await set(`${job}/${counts[job]}`, bytes).then(
          () => true,
          () => false,
        )
      )
        counts[job]++;
    }
    expect(counts).toEqual(shares);
    await set('small/value', 1000);
    await records.put('job/small', 'x'.repeat(9000));
  },
);

test('a job that overwrites faster than the store saves is refused before another is', async () => {
  const { set } = await openRecords();
  const writes = await Promise.allSettled([
    ...Array.from({ length: 20 }, () => set('a/value', 10_000)),
    set('b/value', 10_000),
  ]);
  expect(writes.slice(-2)).toMatchObject([{ reason: OVER }, { status: 'fulfilled' }]);
});

test('a job that is over its quota when the store opens may shrink, and not grow', async () => {
  const { records, set } = await openRecords(140_000);
  expect(records.store.get('live/old/value')).toHaveLength(140_000);
  await expect(set('old/more', 1)).rejects.toMatchObject(OVER);
  await set('old/value', 1000);
  await set('old/more', 50_000);
});
