import { expect, test } from 'vitest';
import { copyBytes } from './copy-bytes.ts';

const LENGTHS = [0, 1, 8, 255, 256, 257, 70_001];
const MEMORIES = [ArrayBuffer, SharedArrayBuffer];

test.each(LENGTHS)('copies %i bytes between any memories and touches nothing else', (length) => {
  const pattern = Uint8Array.from({ length }, (_, i) => 1 + (i % 251));
  for (const From of MEMORIES) {
    for (const To of MEMORIES) {
      const source = new Uint8Array(new From(length + 3), 3);
      source.set(pattern);
      const target = new Uint8Array(new To(length + 12), 1, length + 9);
      copyBytes(target, 5, source);
      const expected = Buffer.concat([Buffer.alloc(6), pattern, Buffer.alloc(6)]);
      expect(expected.equals(new Uint8Array(target.buffer))).toBe(true);
    }
  }
});

test.each([8, 1000])('refuses %i bytes that do not fit, and writes none', (length) => {
  const target = new Uint8Array(length);
  const source = new Uint8Array(length).fill(1);
  expect(() => copyBytes(target, 1, source)).toThrow(RangeError);
  expect(() => copyBytes(target, -1, source)).toThrow(RangeError);
  expect(target).toEqual(new Uint8Array(length));
});
