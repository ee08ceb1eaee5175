import { describe, expect, test } from 'vitest';
import { createCodec, DEFAULT_LIMITS, decode, decodeFrame, Extension } from './index.ts';
import { FORMS, failureOf } from './testing/forms.ts';

class Point {
  constructor(x) {
    this.x = x;
  }
}
const POINT = { name: 'Point', class: Point, encode: (point) => point.x, decode: (x) => new Point(x) };

function detached(View = Float32Array) {
  const array = new View(new ArrayBuffer(16));
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

const UNSUPPORTED = [
  ['a function', () => {}],
  ['a symbol', Symbol('s')],
  ['an instance of Point', new Point(1)],
  ['an instance of Promise', Promise.resolve()],
  ['an instance of Pattern', new (class Pattern extends RegExp {})('x')],
  ['the extra property "note"', Object.assign(/x/, { note: 1 })],
  ['an instance of WeakMap', new WeakMap()],
  ['an instance of Number', Object(1)],
  ['an instance of URLSearchParams', new URLSearchParams('a=1')],
  ['an instance of SharedArrayBuffer', new SharedArrayBuffer(1)],
  ['an instance of Cache', new (class Cache extends Map {})()],
  ['an instance of List', new (class List extends Array {})()],
  ['an object with a custom prototype', Object.create({ a: 1 })],
  ['the symbol key Symbol(s)', { [Symbol('s')]: 1 }],
  ['the symbol key Symbol(list)', Object.assign([1], { [Symbol('list')]: 1 })],
  ['the symbol key Symbol(map)', Object.assign(new Map(), { [Symbol('map')]: 1 })],
  ['the extra property "total"', Object.assign([1], { total: 1 })],
  ['the extra property "total"', Object.assign(new Map(), { total: 1 })],
  ['the extra property "total"', Object.assign(new Array(600).fill(0.5), { total: 1 })],
  ['the symbol key Symbol(long)', Object.assign(new Array(600).fill(1), { [Symbol('long')]: 1 })],
  ['a detached buffer', detached()],
  ['a detached buffer', detached(DataView)],
];

const WRAPPERS = {
  arrays: (inner) => [inner],
  objects: (inner) => ({ inner }),
  dictionaries: (inner) => ({ ['k'.repeat(300)]: inner }),
  maps: (inner) => new Map([[1, inner]]),
  instances: (inner) => new Point(inner),
};

function nest(wrap, levels) {
  let value = 0;
  for (let i = 0; i < levels; i++) value = wrap(value);
  return value;
}

describe.each(FORMS)('as a $name', ({ send }) => {
  const refusal = (value, options) => failureOf(() => send(value, options));

  test.each(UNSUPPORTED)('%s is refused with its path', (what, owner) => {
    const error = refusal({ rows: [0, 1, 2, { owner }] });
    expect(error).toMatchObject({ code: 'UNSUPPORTED', path: 'rows[3].owner' });
    expect(error.message).toContain(`rows[3].owner: cannot encode ${what}`);
  });

  test.each([
    ['', () => {}],
    ['[1]', Object.assign(new Array(9).fill(1, 2), { 0: 1 })],
    ['["a b"].c', { 'a b': { c: Symbol() } }],
    ['m.get("k")[0]', { m: new Map([['k', [Symbol()]]]) }],
    ['m.keys()[0]', { m: new Map([[Symbol(), 1]]) }],
    ['s.values()[1]', { s: new Set([1, Symbol()]) }],
    ['e.cause.f', { e: new Error('', { cause: { f() {} } }) }],
    ['[499].a', Array.from({ length: 500 }, (_, i) => ({ a: i < 499 ? i : Symbol() }))],
    ['[499]', Array.from({ length: 500 }, (_, i) => (i < 499 ? { a: i } : { a: i, [Symbol()]: 1 }))],
    ['[0]', [new Extension(128, new Uint8Array(1))]],
  ])('the path %j', (path, value) => expect(refusal(value)).toMatchObject({ code: 'UNSUPPORTED', path }));

  test('a cycle is named where it closes, even when a limit is met first', () => {
    const parent = { children: [{}] };
    parent.children[0].parent = parent;
    for (const limits of [{}, { maxDepth: 5 }, { maxValues: 5 }]) {
      expect(refusal({ tree: parent }, { limits })).toMatchObject({ code: 'CYCLE', path: 'tree.children[0].parent' });
    }
    const error = new Error('x');
    error.cause = error;
    expect(refusal(error)).toMatchObject({ code: 'CYCLE', path: 'cause' });
  });

  test("a getter's own error passes through", () => {
    const error = new Error('mine');
    const fail = () => {
      throw error;
    };
    expect(() => send([Object.defineProperty({}, 'a', { get: fail, enumerable: true })])).toThrow(error);
  });

  test.each(Object.entries(WRAPPERS))('%s nest up to the limit and no further', (_, wrap) => {
    const classes = [POINT];
    const receive = send(nest(wrap, DEFAULT_LIMITS.maxDepth), { classes });
    expect(receive({ classes })).toBeInstanceOf(wrap(0).constructor);
    expect(failureOf(() => receive({ classes, limits: { maxDepth: 511 } })).code).toBe('TOO_DEEP');
    const error = refusal(nest(wrap, 513), { classes });
    expect(error.code).toBe('TOO_DEEP');
    expect(error.message.length).toBeLessThan(300);
  });

  test.each([
    [{ maxValues: 5 }, [1, { a: 1, b: 2 }, 3], [1, { a: 1, b: 2, c: 3 }, 3]],
    [{ maxBytes: 100 }, 'x'.repeat(80), 'é'.repeat(80)],
    [{ maxBytes: 100 }, new Uint8Array(80), new Uint8Array(101)],
  ])('%j holds on both sides', (limits, fits, exceeds) => {
    expect(send(fits, { limits })({ limits })).toEqual(fits);
    expect(refusal(exceeds, { limits }).code).toBe('TOO_LARGE');
    const receive = send(exceeds);
    expect(failureOf(() => receive({ limits })).code).toBe('TOO_LARGE');
  });

  test('running out of stack is too deep, and leaves the codec working', () => {
    const value = nest(WRAPPERS.objects, 500);
    const receive = send(value);
    // Calls `action` with about 500 small frames' worth of stack left.
    const nearTheEnd = (action) => {
      let spare = 500;
      const descend = () => {
        try {
          return descend();
        } catch (error) {
          if (spare-- !== 0) throw error;
          return failureOf(action);
        }
      };
      return descend();
    };
    expect(nearTheEnd(() => send(value)).code).toBe('TOO_DEEP');
    expect(receive()).toEqual(send(value)());
  });

  test('a huge empty array is refused before it is walked', () => {
    expect(refusal(new Array(2 ** 32 - 1)).code).toBe('TOO_LARGE');
  });

  test('a class belongs to the codec it is registered on', () => {
    const value = { at: new Point(new Point(new Float64Array(1000))) };
    const receive = send(value, { classes: [POINT] });
    expect(receive({ classes: [POINT] })).toStrictEqual(value);
    expect(failureOf(receive).code).toBe('UNKNOWN_CLASS');
    expect(refusal(value).code).toBe('UNSUPPORTED');
    expect(refusal(new (class extends Point {})(1), { classes: [POINT] }).code).toBe('UNSUPPORTED');
  });

  test('a registered Error subclass keeps its class', () => {
    class Late extends Error {}
    const classes = [{ name: 'Late', class: Late, encode: (error) => error.message, decode: (text) => new Late(text) }];
    expect(send(new Late('x'), { classes })({ classes })).toBeInstanceOf(Late);
  });

  test("a class's failing function is named", () => {
    const cause = new Error('no');
    const fail = () => {
      throw cause;
    };
    const classes = [{ ...POINT, encode: fail, decode: fail }];
    expect(refusal({ at: new Point(1) }, { classes })).toMatchObject({ code: 'CLASS_FAILED', path: 'at', cause });
    const receive = send(new Point(1), { classes: [POINT] });
    expect(failureOf(() => receive({ classes }))).toMatchObject({ code: 'CLASS_FAILED', cause });
  });
});

test('the default id follows the classes', () => {
  const ids = [{}, { classes: [POINT] }, { id: 'mine' }].map((options) => createCodec(options).id);
  expect(ids).toEqual(['shoal', 'shoal+Point', 'mine']);
});

test.each([
  () => createCodec({ id: 1 }),
  () => createCodec({ limits: { maxDepth: 1001 } }),
  () => createCodec({ limits: { maxBytes: Number.NaN } }),
  () => createCodec({ limits: { depth: 1 } }),
  () => createCodec({ classes: [Point] }),
  () => createCodec({ classes: [POINT, POINT] }),
  () => createCodec({ classes: [{ ...POINT, class: Object }] }),
  () => createCodec().createStreamDecoder().push('text'),
  () => createCodec({ portable: 'yes' }),
  () => decode(new Blob([])),
  () => decode([1]),
  () => decode(detached(DataView)),
  () => decode('text'),
  () => decodeFrame(null),
  () => decodeFrame({ header: new Uint8Array(1), segments: [[]] }),
])('bad argument %#', (call) => expect(failureOf(call).code).toBe('BAD_ARGUMENT'));
