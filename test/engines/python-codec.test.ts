import { deepStrictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createCodec, Extension } from '../../packages/codec/src/index.ts';
import { anyValue } from '../../packages/codec/src/testing/arbitraries.ts';

class Uuid {
  constructor(hex) {
    this.hex = hex;
  }
}
const extensions = [
  {
    type: 2,
    class: Uuid,
    encode: ({ hex }) => Buffer.from(hex, 'hex'),
    decode: (data) => new Uuid(Buffer.from(data).toString('hex')),
  },
];
const portable = createCodec({ portable: true, extensions });
const UUID = '000102030405060708090a0b0c0d0e0f';

/** All that Python writes: first its own `values`, then two messages for each that it is sent. */
async function talk(codec, sent, values = '[]') {
  const peer = fileURLToPath(new URL('python-peer.py', import.meta.url));
  const python = spawn(process.env.PYTHON, [peer, values], { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(python, 'close');
  python.stdin.end(Buffer.concat(sent.map((value) => codec.encode(value))));
  const received = [];
  for await (const value of codec.decodeMessages(python.stdout)) received.push(value);
  expect(await closed).toEqual([0, null]);
  return received;
}

const echoes = (received) => received.filter((_, i) => i % 2 === 1);

test('Python sees the values that were meant', async () => {
  const cases = [
    [[null, true, -0, 0.1, Number.POSITIVE_INFINITY], '[None, True, -0.0, 0.1, inf]'],
    [
      [1, -33, 1_700_000_000_000, -(2 ** 40), 2n ** 64n - 1n],
      '[1, -33, 1700000000000, -1099511627776, 18446744073709551615]',
    ],
    [{ constructor: 'é😀' }, "{'constructor': '\\xe9\\U0001f600'}"],
    [Uint8Array.of(0, 255), "b'\\x00\\xff'"],
    [new Date(-1500), 'Timestamp(seconds=-2, nanoseconds=500000000)'],
    [new Uuid(UUID), "UUID('00010203-0405-0607-0809-0a0b0c0d0e0f')"],
    [new Extension(9, Uint8Array.of(65)), "ExtType(code=9, data=b'A')"],
  ];
  const received = await talk(
    portable,
    cases.map(([value]) => value),
  );
  deepStrictEqual(
    received,
    cases.flatMap(([value, shown]) => [shown, value]),
  );
});

test("Python's own values arrive", async () => {
  const cases = [
    ['2**53 - 1', Number.MAX_SAFE_INTEGER],
    ['-2**63', -(2n ** 63n)],
    ['(1.0, b"", "\\ufeff")', [1, new Uint8Array(0), '\ufeff']],
    [
      '{1: "a", "1": "b"}',
      new Map([
        [1, 'a'],
        ['1', 'b'],
      ]),
    ],
    ['datetime.datetime(2020, 1, 2, 3, 4, 5, 678999, datetime.timezone.utc)', new Date('2020-01-02T03:04:05.678Z')],
    [`uuid.UUID("${UUID}")`, new Uuid(UUID)],
    ['["é" * i for i in range(700)]', Array.from({ length: 700 }, (_, i) => 'é'.repeat(i))],
    [
      '{str(-i - 1): i for i in range(70000)}',
      Object.fromEntries(Array.from({ length: 70_000 }, (_, i) => [-i - 1, i])),
    ],
  ];
  const received = await talk(portable, [], `[${cases.map(([source]) => source)}]`);
  deepStrictEqual(
    received,
    cases.map(([, value]) => value),
  );
});

test('whatever a portable codec accepts comes back from Python unchanged', async () => {
  const accepts = (value) => {
    try {
      return portable.encode(value).length > 0;
    } catch {
      return false;
    }
  };
  const values = [
    ...fc.sample(anyValue, { seed: 11, numRuns: 6000 }),
    ...fc.sample(fc.jsonValue(), { seed: 12, numRuns: 500 }),
  ].filter(accepts);
  expect(values.length).toBeGreaterThan(1000);
  deepStrictEqual(echoes(await talk(portable, values)), values);
});

test('tagged values pass through Python unchanged', async () => {
  const values = [undefined, new Map([[1n, new Set([/x/g])]]), Float32Array.of(0.5), '\ud800', new URL('a:b')];
  deepStrictEqual(echoes(await talk(createCodec(), values)), values);
});
