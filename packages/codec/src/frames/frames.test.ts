import { deepStrictEqual } from 'node:assert';
import * as other from '@msgpack/msgpack';
import { afterEach, expect, test, vi } from 'vitest';
import { createCodec, decodeFrame, encode, encodeFrame } from '../index.ts';
import { failureOf } from '../testing/forms.ts';

const rows = (make) => Array.from({ length: 300 }, (_, i) => make(i));

afterEach(() => vi.unstubAllGlobals());

test("large binary values anywhere become views of the value's memory, and are adopted", () => {
  const floats = new Float64Array(2000).subarray(10, 1010);
  const buffer = Buffer.alloc(5000);
  const raw = new ArrayBuffer(6000);
  const frame = encodeFrame({
    a: [floats],
    b: new Map([['k', buffer]]),
    c: new Error('', { cause: raw }),
    small: new Int8Array(9),
  });
  expect(frame.segments.map((segment) => [segment.byteOffset, segment.length])).toEqual([
    [80, 8000],
    [0, 5000],
    [0, 6000],
  ]);
  const { a, b, c } = decodeFrame(frame);
  expect(a[0].buffer).toBe(floats.buffer);
  expect(b.get('k').buffer).toBe(buffer.buffer);
  expect(c.cause).toBe(raw);
});

test('segments that are unaligned, or Buffers, still give the right types', () => {
  const value = [new Float64Array(600).fill(0.5), new Uint8Array(5000).fill(7), new Uint8Array(5000).fill(8).buffer];
  const { header, segments } = encodeFrame(value);
  const shifted = segments.map((segment) => Buffer.concat([Buffer.alloc(1), segment]).subarray(1));
  deepStrictEqual(decodeFrame({ header, segments: shifted }), value);
});

test('an array beyond 2 GiB is one segment', () => {
  const value = new Float32Array(2 ** 29 + 2);
  value[2 ** 29 + 1] = 7;
  const frame = encodeFrame(value);
  expect(frame.segments.map((segment) => segment.length)).toEqual([2 ** 31 + 8]);
  const copy = decodeFrame(frame);
  expect([copy.length, copy.at(-1)]).toEqual([value.length, 7]);
});

test('the header may sit in shared memory and be reused at once', () => {
  const value = {
    text: 'é'.repeat(100),
    bytes: new Uint8Array(100).fill(1),
    floats: Float64Array.of(1),
    buffer: Buffer.from('x'),
  };
  const { header } = encodeFrame(value);
  const shared = new Uint8Array(new SharedArrayBuffer(header.length + 3), 3);
  shared.set(header);
  const copy = decodeFrame({ header: shared, segments: [] });
  shared.fill(0);
  deepStrictEqual(copy, value);
  expect(copy.bytes.buffer).toBeInstanceOf(ArrayBuffer);
});

test('the header is MessagePack of its own, and names the keys of rows once', () => {
  const value = rows((i) => ({ identifier: i, description: `row-${i}` }));
  const { header } = encodeFrame(value);
  encodeFrame('another');
  expect(header.buffer.byteLength).toBe(header.length);
  expect(other.decode(header).slice(0, 2)).toEqual([1, [['identifier', 'description']]]);
  expect(header.length).toBeLessThan(encode(value).length * 0.6);
});

test("a class's functions may use frames themselves", () => {
  const entry = {
    name: 'U',
    class: URL,
    encode: (url) => encodeFrame(url.href).header,
    decode: (header) => new URL(decodeFrame({ header, segments: [] })),
  };
  const codec = createCodec({ classes: [entry] });
  const [url, after] = codec.decodeFrame(codec.encodeFrame([new URL('a:bcdefghijklmnopq'), 1000]));
  expect([url.href, after]).toEqual(['a:bcdefghijklmnopq', 1000]);
});

test('no key reaches compiled source', () => {
  const sources = [];
  vi.stubGlobal(
    'Function',
    new Proxy(Function, {
      construct(Real, args) {
        sources.push(args.join());
        return new Real(...args);
      },
    }),
  );
  const value = rows((i) => ({ '"]:canary(),["': i, canary: 'canary', ['__proto__']: { canary: i } }));
  deepStrictEqual(decodeFrame(encodeFrame(value)), value);
  expect(sources).toHaveLength(6);
  expect(sources.join()).not.toMatch(/canary|__proto__/);
});

test('rows work where compiling is forbidden', () => {
  const construct = vi.fn(() => {
    throw new EvalError('forbidden');
  });
  vi.stubGlobal('Function', new Proxy(Function, { construct }));
  const value = rows((i) => ({ uncompiled: i }));
  deepStrictEqual(decodeFrame(encodeFrame(value)), value);
  expect(construct).toHaveBeenCalledTimes(3);
});

test('shapes that each have a small share of the objects are not compiled', () => {
  const construct = vi.fn(Reflect.construct);
  vi.stubGlobal('Function', new Proxy(Function, { construct }));
  const value = Array.from({ length: 100 * 250 }, (_, i) => ({ [`rare${i % 100}`]: i }));
  deepStrictEqual(decodeFrame(encodeFrame(value)), value);
  expect(construct).not.toHaveBeenCalled();
});

test('texts may be cut in any way', () => {
  const header = encode([1, [['unmet']], ['é'.repeat(20), 'ü', 'x'], Uint8Array.of(0x83, 0x54, 0x41, 0x41)]);
  expect(decodeFrame({ header, segments: [] })).toEqual(['é'.repeat(20), 'ü', 'x']);
});

test('segments must be the ones the header describes', () => {
  const { header, segments } = encodeFrame(new Uint8Array(5000));
  const codes = [[], [new Uint8Array(4999)], [new Uint8Array(5001)], [...segments, ...segments]].map(
    (wrong) => failureOf(() => decodeFrame({ header, segments: wrong })).code,
  );
  expect(codes).toEqual(['TRUNCATED', 'TRUNCATED', 'MALFORMED', 'MALFORMED']);
});

test('maxSegmentBytes holds on both sides', () => {
  const codec = createCodec({ limits: { maxSegmentBytes: 9999 } });
  const value = [new Uint8Array(5000), new Uint8Array(5000)];
  expect(failureOf(() => codec.encodeFrame(value))).toMatchObject({ code: 'TOO_LARGE', path: '[1]' });
  expect(failureOf(() => codec.decodeFrame(encodeFrame(value))).code).toBe('TOO_LARGE');
});

test.each([
  ['a plain message', { a: 1 }],
  ['another version', [2, [], [], Uint8Array.of(0)]],
  ['a duplicate key', [1, [['a', 'a']], [], Uint8Array.of(0xca, 0, 0, 0, 0, 1, 2)]],
  ['an unlisted shape', [1, [], [], Uint8Array.of(0xca, 0, 0, 0, 0)]],
  ['too little text', [1, [], ['a'], Uint8Array.of(0x42)]],
  ['text left over', [1, [], ['abc'], Uint8Array.of(0x42)]],
  ['an unknown opcode', [1, [], [], Uint8Array.of(0xff)]],
])('a header with %s is malformed', (_, fields) => {
  expect(failureOf(() => decodeFrame({ header: encode(fields), segments: [] })).code).toBe('MALFORMED');
});
