import { expect, test } from 'vitest';
import { ColumnLayout } from './columns.ts';
import { shapeOf } from './shape.ts';

const VALUES = [
  {},
  [],
  [1, 2],
  [1, 2, 3],
  [1, 2n],
  [1, 2n, 3n],
  { 0: 1, 1: 2n },
  { a: 1, b: 2 },
  { b: 1, a: 2 },
  { a: 1 },
  { a: 1n },
  { a: 1, b: 2, c: 3 },
  { a: Float32Array.of(1, 2), b: [Float32Array.of(3), { c: Int16Array.of(4) }] },
  { a: Float32Array.of(1), b: [Float32Array.of(2, 3), { c: Int16Array.of(4) }] },
  { a: Float32Array.of(1), b: [Float32Array.of(2, 3), { c: Uint16Array.of(4) }] },
  [Uint8Array.of(1), Buffer.from([2, 3])],
  [Uint8Array.of(1), Uint8Array.of(2, 3)],
  JSON.parse('{ "__proto__": { "a": 1 } }'),
];

test('a layout fits only values of its shape and order of keys, and rebuilds them', () => {
  for (const value of VALUES) {
    const layout = new ColumnLayout(shapeOf(value, 'sum'));
    expect([...VALUES, new Map(), null].filter((other) => layout.fits(other))).toEqual([value]);
    const rebuilt = layout.rebuild(layout.flatten(value));
    expect(rebuilt).toStrictEqual(value);
    expect(Object.keys(rebuilt)).toEqual(Object.keys(value));
  }
});
