import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createStreamDecoder, encodeFrame, frameToChunks } from '../index.ts';
import { anyValue } from '../testing/arbitraries.ts';
import { failureOf } from '../testing/forms.ts';

const streamOf = (...values) => Buffer.concat(values.flatMap((value) => frameToChunks(encodeFrame(value))));

test('values come out the same wherever the stream is cut, through a reused chunk', () => {
  const survives = (values, size) => {
    const bytes = streamOf(...values);
    const decoder = createStreamDecoder();
    const chunk = Buffer.alloc(size);
    const received = [];
    for (let at = 0; at < bytes.length; at += size)
      received.push(...decoder.push(chunk.subarray(0, bytes.copy(chunk, 0, at))));
    decoder.end();
    deepStrictEqual(received, values);
  };
  fc.assert(fc.property(fc.array(anyValue, { maxLength: 4 }), fc.integer({ min: 1, max: 300 }), survives), { seed: 7 });
});

test('a stream that ends inside a frame is truncated', () => {
  const bytes = streamOf({ a: new Uint8Array(4096) });
  for (const cut of [1, 12, 20, 25, bytes.length - 1]) {
    const decoder = createStreamDecoder();
    expect(decoder.push(bytes.subarray(0, cut))).toEqual([]);
    expect(failureOf(() => decoder.end()).code).toBe('TRUNCATED');
  }
});

test('garbage loses none of the values before it, and ends the stream', () => {
  const decoder = createStreamDecoder();
  const chunk = Buffer.concat([streamOf(1, 2), Buffer.from('GET / HTTP/1.1')]);
  expect(failureOf(() => decoder.push(chunk))).toMatchObject({ code: 'MALFORMED', decoded: [1, 2] });
  expect(failureOf(() => decoder.push(streamOf(3))).code).toBe('MALFORMED');
  expect(failureOf(() => decoder.end()).code).toBe('MALFORMED');
});

test.each([
  ['header', 'c1534801 ffffffff 00000000'],
  ['segment count', 'c1534801 00000010 ffffffff'],
  ['segment', 'c1534801 00000010 00000001 0000100000000000'],
])('an oversized %s is refused before its bytes arrive', (_, prefix) => {
  const bytes = Buffer.from(prefix.replaceAll(' ', ''), 'hex');
  expect(failureOf(() => createStreamDecoder().push(bytes)).code).toBe('TOO_LARGE');
});

test.each([
  ['header', 'c1534801 3fffffff 00000000'],
  ['segment count', 'c1534801 00000010 00ffffff'],
  ['segment', 'c1534801 00000001 00000001 0000000040000000 00 00'],
])('a large %s that is only claimed allocates little', (_, prefix) => {
  const decoder = createStreamDecoder();
  const before = process.memoryUsage().arrayBuffers;
  decoder.push(Buffer.from(prefix.replaceAll(' ', ''), 'hex'));
  expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(2 ** 21);
  expect(failureOf(() => decoder.end()).code).toBe('TRUNCATED');
});

test.each([2 ** 20, 2 ** 20 + 1])('a header and a segment of about %i bytes arrive whole', (size) => {
  const value = { text: 'abcdefg'.repeat(size / 7), bytes: new Uint8Array(size).map((_, i) => i % 251).buffer };
  const bytes = streamOf(value, 1);
  for (const step of [bytes.length, 2 ** 16, 9973]) {
    const decoder = createStreamDecoder();
    const received = [];
    for (let at = 0; at < bytes.length; at += step) received.push(...decoder.push(bytes.subarray(at, at + step)));
    deepStrictEqual(received, [value, 1]);
  }
});
