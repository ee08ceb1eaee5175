import fc from 'fast-check';
import { Extension } from '../index.ts';

const codeUnit = fc.integer({ min: 0, max: 0xffff }).map((unit) => String.fromCharCode(unit));

const text = fc.oneof(
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 80, size: 'max' }),
  fc.string({ unit: fc.oneof(codeUnit, fc.constantFrom('\ud800', '\udc00', '\ufeff', '\0')) }),
);

const key = fc.oneof(fc.constantFrom('a', 'b', '0', '7', '', '__proto__', 'constructor', 'toJSON', 'toString'), text);

const bytes = fc.oneof(fc.uint8Array(), fc.uint8Array({ minLength: 60, maxLength: 70 }));

const leaf: fc.Arbitrary<unknown> = fc.oneof(
  fc.constantFrom(null, undefined, true, false, -0, Number.NaN, 63, 64, 2 ** 31, -(2 ** 31), 2 ** 53),
  fc.integer(),
  fc.double(),
  fc.bigInt(),
  fc.bigInt({ min: -(2n ** 65n), max: 2n ** 65n }),
  text,
  fc.date({ noInvalidDate: true }),
  bytes,
  bytes.map((data) => Buffer.from(data)),
  bytes.map((data) => data.buffer),
  fc.float64Array(),
  fc.int16Array(),
  fc.bigUint64Array(),
  fc.integer({ min: 1020, max: 1030 }).map((length) => new Float32Array(length).fill(length)),
  fc.array(fc.oneof(fc.integer(), fc.double()), { minLength: 8 }),
  fc.array(fc.integer(), { minLength: 8 }),
  fc.array(fc.oneof(fc.nat(300), fc.nat(), fc.nat(70_000)), { minLength: 16 }),
  fc.array(fc.oneof({ arbitrary: fc.double(), weight: 12 }, fc.nat(9), fc.constant(null)), { minLength: 17 }),
  fc.constantFrom(/a+\/b/giu, /(?:)/, new URL('https://example.com/a?b=c#d')),
  bytes.map((data) => new DataView(data.buffer)),
  fc.tuple(fc.constantFrom(-128, -1, 0, 1, 0x53, 0x72), bytes).map(([type, data]) => new Extension(type, data)),
);

/** Every kind of value the codec carries, leaning towards the awkward ones. */
export const anyValue: fc.Arbitrary<unknown> = fc.letrec<{ value: unknown }>((tie) => {
  const entries = fc.array(fc.tuple(key, tie('value')), { maxLength: 4 });
  return {
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value'), { maxLength: 5 }),
      entries.map((pairs) => Object.fromEntries(pairs)),
      entries.map((pairs) => Object.setPrototypeOf(Object.fromEntries(pairs), null)),
      fc.array(fc.tuple(tie('value'), tie('value')), { maxLength: 3 }).map((pairs) => new Map(pairs)),
      fc.array(tie('value'), { maxLength: 3 }).map((members) => new Set(members)),
      fc
        .tuple(text, tie('value'))
        .map(([message, cause]) => Object.assign(new RangeError(message, { cause }), { stack: 'at here' })),
    ),
  };
}).value;

/** Enough rows of one shape to reach its compiled writer and builder. */
export const manyRows: fc.Arbitrary<object[]> = fc
  .tuple(fc.uniqueArray(key, { maxLength: 6 }), fc.array(leaf, { minLength: 1, maxLength: 7 }))
  .map(([keys, cells]) =>
    Array.from({ length: 210 }, (_, i) =>
      Object.fromEntries(keys.map((name, j) => [name, cells[(i + j) % cells.length]])),
    ),
  );
