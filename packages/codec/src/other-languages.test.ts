import { deepStrictEqual } from 'node:assert';
import * as other from '@msgpack/msgpack';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CodecError, createCodec, decode, Extension, encode } from './index.ts';
import { anyValue } from './testing/arbitraries.ts';
import { FORMS, failureOf } from './testing/forms.ts';

class Id {
  constructor(bytes) {
    this.bytes = bytes;
  }
}
const ID = { type: 5, class: Id, encode: (id) => id.bytes, decode: (bytes) => new Id(bytes) };
const id = (...bytes) => new Id(Uint8Array.of(...bytes));

describe.each(FORMS)('an extension, as a $name,', ({ send }) => {
  const options = { extensions: [ID] };

  test.each([0, 1, 3, 16, 255, 256, 65536])('of %i bytes is its class where that is registered', (size) => {
    const bytes = new Uint8Array(size).fill(7);
    const receive = send([new Id(bytes)], options);
    deepStrictEqual(receive(options), [new Id(bytes)]);
    deepStrictEqual(receive(), [new Extension(5, bytes)]);
  });

  test('is told from an Extension of its type, and under type 0 from undefined', () => {
    const zero = { extensions: [{ ...ID, type: 0 }] };
    const value = [id(0), undefined, new Extension(0, Uint8Array.of(1))];
    deepStrictEqual(send(value, zero)(zero), value);
  });

  test('may reuse its memory', () => {
    const reused = new Uint8Array(5000);
    const extensions = [{ ...ID, encode: ({ bytes }) => reused.fill(bytes[0]), decode: (bytes) => bytes[0] }];
    expect(send([id(1), id(2)], { extensions })({ extensions })).toEqual([1, 2]);
  });

  test('that fails is named', () => {
    const fail = () => {
      throw new Error('no');
    };
    for (const encode of [fail, () => 'text']) {
      const error = failureOf(() => send({ at: id(1) }, { extensions: [{ ...ID, encode }] }));
      expect(error).toMatchObject({
        code: 'CLASS_FAILED',
        path: 'at',
        message: expect.stringContaining('extension 5'),
      });
    }
    const receive = send(id(1), options);
    expect(failureOf(() => receive({ extensions: [{ ...ID, decode: fail }] })).code).toBe('CLASS_FAILED');
  });
});

test('an extension crosses to and from a second implementation, and is part of the id', () => {
  const codec = createCodec({ extensions: [ID] });
  const theirs = other.encode(new other.ExtData(5, Uint8Array.of(1, 2, 3)));
  deepStrictEqual(codec.encode(id(1, 2, 3)), theirs);
  deepStrictEqual(codec.decode(theirs), id(1, 2, 3));
  expect(codec.id).toBe('shoal+#5');
});

test.each([
  ...[-1, 128, 1.5, '5', 0x53].map((type) => ({ extensions: [{ ...ID, type }] })),
  { extensions: [ID, { ...ID, class: URL }] },
  { extensions: [ID], classes: [{ ...ID, name: 'Id' }] },
  { extensions: [null] },
  { extensions: ID },
])('bad extensions %#', (options) => expect(failureOf(() => createCodec(options)).code).toBe('BAD_ARGUMENT'));

describe('a portable codec', () => {
  const codec = createCodec({ portable: true, extensions: [ID] });

  test.each([
    ['undefined', undefined],
    ['a Map', new Map()],
    ['a Set', new Set()],
    ['an Error', new Error()],
    ['a bigint', 1n],
    ['a bigint', 2n ** 64n],
    ['an invalid Date', new Date(Number.NaN)],
    ['an object without a prototype', Object.create(null)],
    ['a lone surrogate', '\ud800'],
    ['a key with a lone surrogate', { '\ud800': 1 }],
    ['the key __proto__', JSON.parse('{"__proto__":1}')],
    ['Float32Array', new Float32Array(1)],
    ['Buffer', Buffer.alloc(1)],
    ['a RegExp', /x/],
    ['an Extension', new Extension(-2, new Uint8Array(1))],
    ['a URL', new URL('a:b')],
    ['an Extension', new Extension(5, new Uint8Array(1))],
  ])('refuses %s with its path', (what, owner) => {
    const error = failureOf(() => codec.encode({ rows: [0, { owner }] }));
    expect(error).toMatchObject({ code: 'UNSUPPORTED', path: 'rows[1].owner' });
    expect(error.message).toContain(`a portable codec cannot encode ${what}`);
  });

  test('writes the standard types, and every safe integer as an integer', () => {
    const value = [null, true, -0, 0.5, 'é', Uint8Array.of(1), new Date(1), { a: [] }, 2n ** 63n, id(1), 2 ** 53];
    deepStrictEqual(codec.decode(codec.encode(value)), value);
    for (const integer of [2 ** 32, -(2 ** 31) - 1, Number.MAX_SAFE_INTEGER]) {
      expect([codec.encode(integer)[0], decode(codec.encode(integer))]).toEqual([0xd3, integer]);
    }
  });

  test('changes nothing that it accepts', () => {
    const exactOrRefused = (value) => {
      let bytes: Uint8Array;
      try {
        bytes = codec.encode(value);
      } catch (error) {
        expect(error).toBeInstanceOf(CodecError);
        return;
      }
      deepStrictEqual(decode(bytes), value);
    };
    fc.assert(fc.property(anyValue, exactOrRefused), { seed: 10 });
  });

  test('reads everything, and writes no frames', () => {
    expect(codec.decode(encode(new Set([1])))).toEqual(new Set([1]));
    expect(failureOf(() => codec.encodeFrame(1)).code).toBe('UNSUPPORTED');
  });
});
