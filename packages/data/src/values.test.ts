import { decode, decodeFrame, encode, encodeFrame } from '@shoal/codec';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Answer, Batch } from './protocol.ts';
import { pack, requireFit, unpack } from './values.ts';

const id = fc.maxSafeNat();
const array = fc.oneof(fc.float64Array(), fc.uint8Array(), fc.int16Array({ minLength: 2048, maxLength: 2050 }));
const value = fc.oneof(fc.double(), fc.string(), fc.bigInt(), array, fc.array(fc.oneof(array, fc.nat())));

const byControlLink = <T>(message: T) => decode(encode(message)) as T;
const byGroup = <T>(message: T) => decodeFrame(encodeFrame(message)) as T;

test.each([byControlLink, byGroup])('a batch arrives as it was, with arrays that own their memory: %#', (carry) => {
  const property = fc.property(id, fc.array(fc.tuple(id, value)), fc.array(id), (generation, queries, cancelled) => {
    const read = carry<Batch>({
      generation,
      queries: queries.map(([id, query]) => [id, pack(query, 'a query')]),
      cancelled,
    });
    const unpacked = read.queries.map(([id, query]) => [id, unpack(query)]);
    expect({ ...read, queries: unpacked }).toEqual({ generation, queries, cancelled });
    const arrays = unpacked.flatMap(([, query]) => query).filter((each) => ArrayBuffer.isView(each));
    expect(arrays.map(({ buffer }) => buffer.byteLength)).toEqual(arrays.map(({ byteLength }) => byteLength));
  });
  fc.assert(property, { seed: 6, numRuns: 50 });
});

test.each([2 ** 14 - 1, 2 ** 14, 2 ** 15])('an array of %i gets memory of its own out of a larger buffer', (length) => {
  const array = Float64Array.from({ length }, (_, at) => at);
  const value = unpack(byControlLink(pack(array, 'a value'))) as Float64Array;
  expect([value.buffer.byteLength, value.every((each, at) => each === at)]).toEqual([8 * length, true]);
});

test('results, failures and cancellations share a message', () => {
  const error = { name: 'Error', message: 'no', stack: 'here' } as Answer[2];
  const partial = (start: number) => ({ start, end: start + 1, value: start / 3 });
  const answers: Answer[] = [
    [1, [partial(0), partial(2)]],
    [2, undefined, error],
    [3, []],
    [4, undefined, undefined],
  ];
  expect(byControlLink(byGroup(answers))).toEqual(answers);
});

test('a value may have up to 1,000 MiB', () => {
  requireFit('the query', 1000 * 2 ** 20);
  expect(() => requireFit('the query', 1000 * 2 ** 20 + 1)).toThrow('the query has 1048576001 bytes');
});
