import { deepStrictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anyValue, manyRows } from './testing/arbitraries.ts';
import { FORMS } from './testing/forms.ts';

const VIEWS = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
];
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const around = (...edges) => edges.flatMap((edge) => [edge - 1, edge, edge + 1]);

const EXACT = {
  'special numbers': [0, -0, Number.NaN, Infinity, -Infinity, Number.MIN_VALUE, Number.MAX_VALUE, 0.1],
  'integers at each width': around(32, 64, 128, 256, 2 ** 15, 2 ** 16, 2 ** 31, 2 ** 32, 2 ** 53).flatMap((n) => [
    { n },
    -n,
  ]),
  '-0 among integers': [1, 2, 3, 4, 5, 6, 7, 8, -0],
  bigints: [0n, 53n, 63n, 64n, 5000n].flatMap((bits) => [-1n, 0n, 1n].flatMap((d) => [2n ** bits + d, d - 2n ** bits])),
  'lone surrogates': ['\ud83d', '\ude00', 'a\udc00b', `${'x'.repeat(100)}\ud800`, { '\ud800': 1 }],
  'a leading U+FEFF': ['\ufeff', `\ufeff${'x'.repeat(200)}`, { '\ufeffid': 1 }],
  'strings at each width': around(32, 64, 256, 16384, 65536).flatMap((n) => ['a'.repeat(n), 'é'.repeat(n), '']),
  'arrays at each width': around(1, 8, 16, 64, 65536).map((n) => times(n, (i) => i)),
  'objects at each width': around(1, 16, 128, 300).map((n) => Object.fromEntries(times(n, (i) => [`k${i}`, i]))),
  'a very long key': { ['k'.repeat(300)]: 1, after: 2 },
  'more shapes than a header lists': times(9000, (i) => ({ [`key${i}`]: i })),
  'keys that libraries treat specially': JSON.parse(
    '{"__proto__":{"x":1},"constructor":1,"toJSON":2,"hasOwnProperty":3}',
  ),
  'a __proto__ key in a dictionary': Object.fromEntries([...times(200, (i) => [`k${i}`, i]), ['__proto__', { x: 1 }]]),
  'keys that differ in one byte': [1, 2, 3, 4, 7, 8, 9, 31, 32, 40].flatMap((size) =>
    times(2 * size, (i) => ({ [`${'k'.repeat(i % size)}x`.padEnd(size, 'k')]: i })),
  ),
  'short strings of every UTF-8 width, between other values': times(900, (i) => ({
    [['a', 'é', '漢', '😀'][i % 4]]: ['x', 'ÿ', '€', '𝄞', ''][i % 5].repeat(i % 140),
    gap: [-i, i / 7, new Uint8Array(i % 150).fill(0xff), new Date(i)][i % 4],
  })),
  'runs of numbers that end in something else': [15, 16, 17, 1023, 1024, 1025].flatMap((n) =>
    [-0, 7, 2 ** 31, -1, 0.5, 'x', [1]].flatMap((last) => [
      [...times(n, (i) => i + 0.5), last, 1.5],
      [...times(n, (i) => i * 97), last, 1],
    ]),
  ),
  'regular expressions and URLs': [/[/]\n\u{1f600}/dgimsuy, /\ud800/, new URL('https://u:p@é.example/a b?c#d')],
  'undefined members': [undefined, { a: undefined }],
  'an object without a prototype': Object.assign(Object.create(null), { a: 1 }),
  collections: [new Map(), new Set(), new Map([['a', 1]]), new Map([[{ k: 1 }, new Set([1, '1', 1n])]])],
  dates: [0, 1, -1, 999, -1001, 2 ** 32 * 1000, 2 ** 34 * 1000 - 1, 2 ** 34 * 1000, 8.64e15, -8.64e15].map(
    (ms) => new Date(ms),
  ),
  'binary of each type and size': [0, 8, 64, 72, 256, 4088, 4096, 65536].flatMap((size) => {
    const { buffer } = new Uint8Array(size + 8).map((_, i) => i % 100);
    return [
      buffer.slice(8),
      Buffer.from(buffer, 8),
      new DataView(buffer, 8),
      ...VIEWS.map((View) => new View(buffer, 8)),
    ];
  }),
};

describe.each(FORMS)('as a $name', ({ send }) => {
  const trip = (value) => send(value)();

  test.each(Object.entries(EXACT))('%s', (_, value) => deepStrictEqual(trip(value), value));

  test('generated values', () => {
    fc.assert(
      fc.property(anyValue, (value) => deepStrictEqual(trip(value), value)),
      { seed: 1, numRuns: 300 },
    );
  });

  test('generated rows', () => {
    fc.assert(
      fc.property(manyRows, (rows) => deepStrictEqual(trip(rows), rows)),
      { seed: 2, numRuns: 15 },
    );
  });

  test('keys keep their order', () => {
    expect(
      trip([
        { b: 1, a: 2 },
        { a: 1, b: 2 },
      ]).map(Object.keys),
    ).toEqual([
      ['b', 'a'],
      ['a', 'b'],
    ]);
  });

  test('an invalid Date stays one', () => expect(trip(new Date(Number.NaN)).getTime()).toBeNaN());

  test('a RegExp keeps its place', () => expect(trip(Object.assign(/a/g, { lastIndex: 3 })).lastIndex).toBe(3));

  test('what is checked is what is written, whatever a second read would give', () => {
    const fickle = (target, key, first) => {
      let reads = 0;
      return new Proxy(target, { get: (_, name) => (name !== key ? target[name] : reads++ ? () => {} : first) });
    };
    expect(trip([fickle({ a: 0 }, 'a', 1), fickle([0], '0', 'x')])).toEqual([{ a: 1 }, ['x']]);
  });

  test('a getter that deletes a later key leaves it undefined', () => {
    const value = {
      get a() {
        return delete value.b;
      },
      b: 1,
      c: 2,
    };
    expect(trip(value)).toStrictEqual({ a: true, b: undefined, c: 2 });
  });

  test('a value met twice is not a cycle', () => {
    const shared = { n: 1 };
    let value = [shared];
    for (let i = 0; i < 40; i++) value = [shared, value];
    deepStrictEqual(trip(value), value);
  });

  test('an Error keeps its class, stack, cause and own properties', () => {
    const error = Object.assign(new AggregateError([new TypeError('a')], 'b', { cause: new Error('c') }), { code: 7 });
    const copy = trip(error);
    expect(copy).toBeInstanceOf(AggregateError);
    expect(Object.keys(copy)).toEqual(['code']);
    expect(Object.getOwnPropertyNames(copy).sort()).toEqual(Object.getOwnPropertyNames(error).sort());
    expect([copy.message, copy.stack, copy.code, copy.cause.stack]).toEqual(['b', error.stack, 7, error.cause.stack]);
    expect(copy.errors[0]).toBeInstanceOf(TypeError);
  });

  test('other Errors arrive as their nearest built-in class, under their own name', () => {
    class Late extends RangeError {
      get name() {
        return 'Late';
      }
    }
    expect(trip(new Late('x'))).toBeInstanceOf(RangeError);
    expect(trip(new Late('x')).name).toBe('Late');
    const { name, message, code } = trip(new DOMException('stopped', 'AbortError'));
    expect([name, message, code]).toEqual(['AbortError', 'stopped', 20]);
    expect.assertions(4);
    try {
      readFileSync(new URL('no-such-file', import.meta.url));
    } catch (error) {
      expect(trip(error)).toMatchObject({ code: 'ENOENT', syscall: 'open', stack: error.stack });
    }
  });

  test('values from another realm', () => {
    const source = `({ a: [1], m: new Map([[1, new Set([2])]]), d: new Date(5), u: Uint8Array.of(1), big: new Uint8Array(5000),
      f: Float32Array.of(1), b: new ArrayBuffer(2), r: /x/g, v: new DataView(new ArrayBuffer(1)), e: new TypeError('x') })`;
    const { e, ...rest } = trip(runInNewContext(source));
    expect(e).toBeInstanceOf(TypeError);
    deepStrictEqual(rest, {
      a: [1],
      m: new Map([[1, new Set([2])]]),
      d: new Date(5),
      u: Uint8Array.of(1),
      big: new Uint8Array(5000),
      f: Float32Array.of(1),
      b: new ArrayBuffer(2),
      r: /x/g,
      v: new DataView(new ArrayBuffer(1)),
    });
  });

  test('a getter is read once, and may itself encode', () => {
    let reads = 0;
    const value = {
      before: 'x',
      get inner() {
        return trip({ before: 'y', inner: ++reads, after: [] });
      },
      after: [{ before: 'z', inner: 0, after: [] }],
    };
    expect(trip(value)).toEqual({ before: 'x', inner: { before: 'y', inner: 1, after: [] }, after: value.after });
  });
});
