import { deepStrictEqual } from 'node:assert';
import * as other from '@msgpack/msgpack';
import fc from 'fast-check';
import { addExtension, pack, unpack } from 'msgpackr';
import { expect, test } from 'vitest';
import { decode, Extension, encode } from '../index.ts';
import { anyValue } from '../testing/arbitraries.ts';
import { failureOf } from '../testing/forms.ts';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
// The second implementation refuses `__proto__` keys and writes -0 as 0.
const json = fc
  .json({ stringUnit: 'grapheme' })
  .filter((text) => !text.includes('__proto__'))
  .map((text) => JSON.parse(text));

test('JSON-like values cross to and from a second implementation', () => {
  const crosses = (value) => {
    deepStrictEqual(other.decode(encode(value)), value);
    deepStrictEqual(decode(other.encode(value)), value);
  };
  fc.assert(fc.property(json, crosses), { seed: 3, numRuns: 300 });
});

test('dates and bytes are written as a second implementation writes them', () => {
  const recent = fc.date({ min: new Date(0), max: new Date(2 ** 35 * 1000), noInvalidDate: true });
  const value = fc.oneof(
    fc.date({ noInvalidDate: true }),
    recent,
    fc.nat().map((s) => new Date(s * 1000)),
    fc.uint8Array(),
  );
  fc.assert(
    fc.property(value, (item) => deepStrictEqual(encode(item), other.encode(item))),
    { seed: 4, numRuns: 300 },
  );
});

test('every value is well-formed MessagePack to a second implementation', () => {
  const parses = (value) => {
    const bytes = encode(value);
    fc.pre(!Buffer.from(bytes).includes('__proto__'));
    expect([...other.decodeMulti(bytes)]).toHaveLength(1);
  };
  fc.assert(fc.property(anyValue, parses), { seed: 5 });
});

test('-0 and a __proto__ key are plain MessagePack', () => {
  expect(other.decode(encode(-0))).toBe(-0);
  expect(Buffer.from(encode(JSON.parse('{"__proto__":1}')))).toEqual(hex('81 a9 5f5f70726f746f5f5f 01'));
});

test.each([
  ['cf 0000000000000005', 5],
  ['d3 ffe0000000000001', -Number.MAX_SAFE_INTEGER],
  ['cf 0020000000000000', 2n ** 53n],
  ['ca 3fc00000', 1.5],
  ['db 00000001 61', 'a'],
  ['df 00000001 a161 c0', { a: null }],
  [
    '83 a131 01 01 9102 c0 03',
    new Map([
      ['1', 1],
      [1, [2]],
      [null, 3],
    ]),
  ],
  ['c7 03 07 010203', new Extension(7, Uint8Array.of(1, 2, 3))],
  ['d4 72 40', new Extension(0x72, Uint8Array.of(0x40))],
  ['c7 0c ff 00000000 7f00000000000000', new Extension(-1, new Uint8Array(hex('00000000 7f00000000000000')))],
])('foreign %s decodes', (bytes, value) => deepStrictEqual(decode(hex(bytes)), value));

test.each([
  ['', 'TRUNCATED'],
  ['dd ffffffff', 'TRUNCATED'],
  ['df ffffffff', 'TRUNCATED'],
  ['db ffffffff 61', 'TRUNCATED'],
  ['c6 ffffffff', 'TRUNCATED'],
  ['c1', 'MALFORMED'],
  ['01 02', 'MALFORMED'],
  ['a2 c328', 'MALFORMED'],
  ['a3 eda080', 'MALFORMED'],
  ['82 a161 01 a161 02', 'MALFORMED'],
  ['82 01 01 01 02', 'MALFORMED'],
  ['d5 ff 0000', 'MALFORMED'],
  ['91 d4537f', 'MALFORMED'],
  ['92 a1c3 a1a9', 'MALFORMED'],
  ['92 a1c3 a9 808080808080808080', 'MALFORMED'],
  ['83 a161 01 a162 02 d90161 03', 'MALFORMED'],
  ['94 d4530c a128 a0 00', 'MALFORMED'],
  ['92 d4530d a178', 'MALFORMED'],
  ['93 d45305 0a c401 00', 'MALFORMED'],
])('%j is %s', (bytes, code) => expect(failureOf(() => decode(hex(bytes))).code).toBe(code));

test('input is any buffer, or the bytes that any view covers', () => {
  for (const value of [{ a: 'é' }, { long: 'é'.repeat(3001) }]) {
    const bytes = encode(value);
    const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
    shared.set(bytes);
    const { buffer } = Uint8Array.of(0xc1, 0xc1, ...bytes, 0xc1);
    const views = [new DataView(buffer, 2, bytes.length), new Int8Array(buffer, 2, bytes.length)];
    for (const input of [bytes.buffer, shared, shared.buffer, ...views]) deepStrictEqual(decode(input), value);
  }
  expect(decode(new Uint16Array(Uint8Array.of(0xcc, 200).buffer))).toBe(200);
});

test('nothing is read from an earlier, longer input', () => {
  const whole = encode({ key: 1, other: ['text', ...new Array(20).fill(300), new Set()] });
  for (let cut = 0; cut < whole.length; cut++) {
    decode(whole);
    expect(failureOf(() => decode(whole.subarray(0, cut))).code).toBe('TRUNCATED');
  }
});

test('nested counts cannot claim more values than there are bytes', () => {
  expect(failureOf(() => decode(Buffer.concat([hex('dd000f0000'.repeat(900)), Buffer.alloc(2 ** 20)]))).code).toBe(
    'TRUNCATED',
  );
});

test('a Latin-1 byte is not taken for a string decoded earlier', () => {
  decode(encode(Array.from({ length: 128 }, (_, i) => String.fromCharCode(128 + i))));
  for (let byte = 128; byte < 256; byte++)
    expect(failureOf(() => decode(Uint8Array.of(0xa1, byte))).code).toBe('MALFORMED');
});

test('every proper prefix of a message is truncated', () => {
  const prefixFails = (value, cut) => {
    const bytes = encode(value);
    expect(failureOf(() => decode(bytes.subarray(0, cut % bytes.length))).code).toBe('TRUNCATED');
  };
  fc.assert(fc.property(anyValue, fc.nat(), prefixFails), { seed: 6, numRuns: 200 });
});

test.each([8, 5000])('%i bytes share memory with neither the packer nor the input', (size) => {
  const value = [new Uint8Array(size).fill(1), Buffer.alloc(size, 2), new Float64Array(size).fill(3)];
  const bytes = encode(value);
  expect(bytes.buffer.byteLength).toBe(bytes.length);
  const input = Buffer.from(structuredClone(bytes, { transfer: [bytes.buffer] }));
  const decoded = decode(input);
  input.fill(0);
  deepStrictEqual(decoded, value);
  deepStrictEqual(decode(encode(value)), value);
});

test("the application's own use of msgpackr neither disturbs nor is disturbed", async () => {
  addExtension({ Class: Date, type: 0x53, write: () => 'theirs', read: (text) => text });
  const theirs = pack({ at: new Date(1) });
  deepStrictEqual(decode(encode({ at: new Date(1) })), { at: new Date(1) });
  expect(encode(new Uint8Array(2 ** 24 + 1))).toHaveLength(2 ** 24 + 6);
  await Promise.resolve();
  expect(decode(encode('é'.repeat(100)))).toBe('é'.repeat(100));
  expect(unpack(theirs)).toEqual({ at: 'theirs' });
});

test('a long array of numbers has the bytes that msgpackr gives it', () => {
  const edges = [0, 5, 7, 8, 15, 16, 24, 31, 32, 53].flatMap((bits) =>
    [-1, 0, 1].flatMap((d) => [2 ** bits + d, d - 2 ** bits]),
  );
  const number = fc.oneof(
    fc.constantFrom(...edges),
    fc.integer(),
    fc.double().filter((x) => !Object.is(x, -0)),
  );
  const same = (numbers) => deepStrictEqual(Buffer.from(encode(numbers)), pack(numbers));
  same(new Array(100).fill(edges).flat());
  fc.assert(fc.property(fc.array(number, { minLength: 16 }), same), { seed: 13 });
});

test('every NaN is written alike', () => {
  const nan = decode(hex('cb fff4000000000001'));
  for (const length of [1, 20])
    deepStrictEqual(encode(new Array(length).fill(nan)), encode(new Array(length).fill(Number.NaN)));
});
