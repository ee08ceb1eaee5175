import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAnswers, readBatch, writeAnswers, writeBatch } from './batches.ts';
import { joinPayloads, splitPayloads } from './payload-list.ts';
import type { Answer } from './protocol.ts';
import { pack, requireFit, unpack } from './values.ts';

const id = fc.maxSafeNat();
const array = fc.oneof(fc.float64Array(), fc.uint8Array(), fc.int16Array({ minLength: 2048, maxLength: 2050 }));
const value = fc.oneof(fc.double(), fc.string(), fc.bigInt(), array, fc.array(fc.oneof(array, fc.nat())));
const selection = fc.option(fc.uint32Array({ minLength: 1 }), { nil: undefined });
const settings = { seed: 6, numRuns: 100 };

test('a batch arrives as it was, with arrays that have their memory to themselves', () => {
  const queries = fc.array(fc.record({ id: id.filter(Boolean), query: value, selection }, { noNullPrototype: true }));
  const property = fc.property(id, queries, fc.array(id), (generation, queries, cancelled) => {
    const packed = queries.map((each) => ({ ...each, query: pack(each.query, 'a query') }));
    const read = readBatch(writeBatch({ generation, queries: packed, cancelled }));
    const unpacked = read.queries.map((each) => ({ ...each, query: unpack(each.query) }));
    expect({ ...read, queries: unpacked }).toEqual({ generation, queries, cancelled });
    const arrays = unpacked.flatMap(({ query }) => query).filter((each) => ArrayBuffer.isView(each));
    expect(arrays.map(({ buffer }) => buffer.byteLength)).toEqual(arrays.map(({ byteLength }) => byteLength));
  });
  fc.assert(property, settings);
});

test.each([2 ** 14 - 1, 2 ** 14, 2 ** 15])('an array of %i gets memory of its own out of a larger buffer', (length) => {
  const array = Float64Array.from({ length }, (_, at) => at);
  const chunks = [joinPayloads([pack(array, 'a value')])].flat().map((chunk) => Buffer.from([0, ...chunk]).subarray(1));
  const value = unpack(splitPayloads(chunks)[0]) as Float64Array;
  expect([value.buffer.byteLength, value.every((each, at) => each === at)]).toEqual([8 * length, true]);
});

test('results, failures and cancellations share a list', () => {
  const error = { name: 'Error', message: 'no', stack: 'here' } as Answer['error'];
  const partial = (start: number) => ({ start, end: start + 1, value: start / 3 });
  const answers: Answer[] = [
    { id: 1, partials: [partial(0), partial(2)], error: undefined },
    { id: 2, partials: undefined, error },
    { id: 3, partials: [], error: undefined },
    { id: 4, partials: undefined, error: undefined },
  ];
  expect(readAnswers(writeAnswers(answers))).toEqual(answers);
});

test('a list that is cut short is refused', () => {
  const [run, large] = joinPayloads([
    pack({ rows: [1, 2], large: new Uint8Array(2 ** 17) }, 'a value'),
  ]) as Uint8Array[];
  expect(splitPayloads([run, large])).toHaveLength(1);
  expect(() => splitPayloads([run])).toThrow('cut short');
  for (let end = 1; end < run.length; end++) expect(() => splitPayloads([run.subarray(0, end), large])).toThrow();
});

test('a value may have up to 1,000 MiB', () => {
  requireFit('the query', 1000 * 2 ** 20);
  expect(() => requireFit('the query', 1000 * 2 ** 20 + 1)).toThrow('the query has 1048576001 bytes');
});
