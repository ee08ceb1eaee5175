import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { createCodec, Extension } from 'shoal/codec';
import { describe, expect, test } from 'vitest';
import { classes, values } from './fixtures/format-1/values.js';
import { fakeEtcd } from './support/fake-etcd.ts';
import { etcdDump, expectToOpenWhole, FIXTURES } from './support/format-1.ts';

test("a master opens version 0.1.0's folder, and runs its live jobs", () => expectToOpenWhole('master'));

test("a master opens version 0.1.0's etcd log, and runs its live jobs", async () => {
  await expectToOpenWhole('etcd-master', { etcd: { urls: [await fakeEtcd(etcdDump())] } });
});

describe("the codec reads version 0.1.0's message, frame and stream of", () => {
  const encoded = JSON.parse(String(gunzipSync(readFileSync(join(FIXTURES, 'codec.json.gz')))));
  const codec = createCodec({ classes });
  const bytes = (base64) => new Uint8Array(Buffer.from(base64, 'base64'));
  // Unlike toStrictEqual, this sees the order of keys, null prototypes, stacks and the bytes of an ArrayBuffer.
  const show = (value) => inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null, compact: true });

  test.each(Object.entries(values({ Extension })))('%s', (name, value) => {
    const { message, header, segments, stream } = encoded[name];
    const expected = show(value);
    expect(show(codec.decode(bytes(message)))).toBe(expected);
    expect(show(codec.decodeFrame({ header: bytes(header), segments: segments.map(bytes) }))).toBe(expected);
    expect(codec.createStreamDecoder().push(bytes(stream)).map(show)).toEqual([expected]);
  });
});
