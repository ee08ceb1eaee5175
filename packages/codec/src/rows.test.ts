// A row that follows many of one shape takes a shortcut, which must miss nothing that the long way sees.
import { expect, test } from 'vitest';
import { decodeFrame, encodeFrame } from './index.ts';

const after = (odd: unknown) => [
  ...Array.from({ length: 500 }, (_, id) => ({ id, name: 'a' })),
  odd,
  { id: 0, name: 'z' },
];

test.each([
  ['another order', { name: 'a', id: 1 }],
  ['fewer keys', { id: 1 }],
  ['more keys', { id: 1, name: 'a', extra: [{ id: 2, name: 'b' }] }],
  ['no prototype', Object.assign(Object.create(null), { id: 1, name: 'a' })],
  ['null', null],
])('a row with %s stays as it is', (_, odd) => {
  const decoded = decodeFrame(encodeFrame(after(odd))) as object[];
  expect(decoded).toStrictEqual(after(odd));
  expect(JSON.stringify(decoded[500])).toBe(JSON.stringify(odd));
});

class Row {
  id = 1;
  name = 'a';
}

test.each([
  [new Row(), '[500]: cannot encode an instance of Row'],
  [
    Object.assign(Object.create({ name: 'inherited' }), { id: 1 }),
    '[500]: cannot encode an object with a custom prototype',
  ],
  [{ id: 1, name: 'a', [Symbol('hidden')]: 1 }, '[500]: cannot encode the symbol key'],
  [{ id: 1, name: () => {} }, '[500].name: cannot encode a function'],
])('%o is refused with its path', (odd, message) => {
  expect(() => encodeFrame(after(odd))).toThrow(message);
});

test('the header goes where allocate says', () => {
  const memory = new Uint8Array(10_000).fill(0xc1);
  const frame = encodeFrame(after(1), { allocate: (length) => memory.subarray(8, 8 + length) });
  expect(frame.header.buffer).toBe(memory.buffer);
  expect(decodeFrame(frame)).toEqual(after(1));
});
