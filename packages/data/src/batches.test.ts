import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Answer, readAnswers, readBatch, requireFit, writeAnswers, writeBatch } from './batches.ts';
import { pack, unpack } from './packing.ts';
import { joinParcel, splitParcel } from './parcel.ts';

const id = fc.maxSafeNat();
const array = fc.oneof(fc.float64Array(), fc.uint8Array(), fc.int16Array({ minLength: 2048, maxLength: 2050 }));
const value = fc.oneof(fc.double(), fc.string(), fc.bigInt(), array, fc.array(fc.oneof(array, fc.nat())));
const settings = { seed: 6, numRuns: 100 };

test('a batch arrives as it was, with arrays that have their memory to themselves', () => {
  const queries = fc.array(fc.record({ id, query: value }, { noNullPrototype: true }));
  const property = fc.property(id, queries, fc.array(id), (generation, queries, cancelled) => {
    const packed = queries.map(({ id, query }) => ({ id, query: pack(query, 'a query') }));
    const read = readBatch(writeBatch({ generation, queries: packed, cancelled }));
    const unpacked = read.queries.map(({ id, query }) => ({ id, query: unpack(query) }));
    expect({ ...read, queries: unpacked }).toEqual({ generation, queries, cancelled });
    const arrays = unpacked.flatMap(({ query }) => query).filter((each) => ArrayBuffer.isView(each));
    expect(arrays.map(({ buffer }) => buffer.byteLength)).toEqual(arrays.map(({ byteLength }) => byteLength));
  });
  fc.assert(property, settings);
});

test.each([2 ** 14 - 1, 2 ** 14, 2 ** 15])('an array of %i gets memory of its own out of a larger buffer', (length) => {
  const array = Float64Array.from({ length }, (_, at) => at);
  const pieces = [joinParcel([pack(array, 'a value')])].flat().map((piece) => Buffer.from([0, ...piece]).subarray(1));
  const value = unpack(splitParcel(pieces)[0]) as Float64Array;
  expect([value.buffer.byteLength, value.every((each, at) => each === at)]).toEqual([8 * length, true]);
});

test('results, failures and cancellations share a parcel', () => {
  const error = { name: 'Error', message: 'no', stack: 'here' } as Answer['error'];
  const span = (start: number) => ({ start, end: start + 1, value: start / 3 });
  const answers: Answer[] = [
    { id: 1, spans: [span(0), span(2)], error: undefined },
    { id: 2, spans: undefined, error },
    { id: 3, spans: [], error: undefined },
    { id: 4, spans: undefined, error: undefined },
  ];
  expect(readAnswers(writeAnswers(answers))).toEqual(answers);
});

test('a parcel that is cut short is refused', () => {
  const [run, large] = joinParcel([pack({ rows: [1, 2], large: new Uint8Array(2 ** 17) }, 'a value')]) as Uint8Array[];
  expect(splitParcel([run, large])).toHaveLength(1);
  expect(() => splitParcel([run])).toThrow('cut short');
  for (let end = 1; end < run.length; end++) expect(() => splitParcel([run.subarray(0, end), large])).toThrow();
});

test('a value may have up to 1,000 MiB', () => {
  requireFit('the query', 1000 * 2 ** 20);
  expect(() => requireFit('the query', 1000 * 2 ** 20 + 1)).toThrow('the query has 1048576001 bytes');
});
