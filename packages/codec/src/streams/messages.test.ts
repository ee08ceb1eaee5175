import { deepStrictEqual } from 'node:assert';
import { Readable } from 'node:stream';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import {
  createCodec,
  createMessageDecoder,
  decodeFrames,
  decodeMessages,
  encode,
  encodeFrame,
  frameToChunks,
} from '../index.ts';
import { anyValue } from '../testing/arbitraries.ts';
import { failureOf } from '../testing/forms.ts';

const streamOf = (...values) => Buffer.concat(values.map((value) => encode(value)));
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

async function collect(values, into = []) {
  for await (const value of values) into.push(value);
  return into;
}

/** A web stream that is not iterable, as in Safari. */
function readerOnly(stream) {
  return { getReader: () => stream.getReader() };
}

test('values come out the same wherever the stream is cut, through a reused chunk', () => {
  const survives = (values, size) => {
    const bytes = streamOf(...values);
    const decoder = createMessageDecoder();
    const chunk = Buffer.alloc(size);
    const received = [];
    for (let at = 0; at < bytes.length; at += size) {
      received.push(...decoder.push(chunk.subarray(0, bytes.copy(chunk, 0, at))));
    }
    decoder.end();
    deepStrictEqual(received, values);
  };
  fc.assert(fc.property(fc.array(anyValue, { maxLength: 4 }), fc.integer({ min: 1, max: 40 }), survives), { seed: 9 });
});

test('a message comes out with its last byte, and the stream may end only there', () => {
  const bytes = hex('dd00000003 df00000001 db0000000161 c9000000010700 c60000000100 ca00000000');
  for (let cut = 1; cut < bytes.length; cut++) {
    const decoder = createMessageDecoder();
    expect(decoder.push(bytes.subarray(0, cut))).toEqual([]);
    expect(failureOf(() => decoder.end()).code).toBe('TRUNCATED');
    expect(decoder.push(bytes.subarray(cut))).toHaveLength(1);
  }
});

test('large messages and small ones share a chunk, and limits count each message', () => {
  const values = [1, 'x'.repeat(2 ** 21), [1, 2], 'y'.repeat(2 ** 21), [3, 4]];
  const decoder = createCodec({ limits: { maxBytes: 2 ** 21 + 5, maxValues: 2 } }).createMessageDecoder();
  deepStrictEqual(decoder.push(streamOf(...values)), values);
});

test.each([
  ['db ffffffff', 'TOO_LARGE'],
  ['dd ffffffff', 'TOO_LARGE'],
  ['92 c1', 'MALFORMED'],
  ['a1 ff', 'MALFORMED'],
])('%s is %s at once, loses no value before it, and ends the stream', (fault, code) => {
  const decoder = createMessageDecoder();
  expect(failureOf(() => decoder.push(hex(`01 02 ${fault}`)))).toMatchObject({ code, decoded: [1, 2] });
  expect(failureOf(() => decoder.push(streamOf(3))).code).toBe(code);
});

test.each(
  Object.entries({
    'an array': (chunks) => chunks,
    'one piece': (chunks) => Buffer.concat(chunks),
    'an ArrayBuffer': (chunks) => new Uint8Array(Buffer.concat(chunks)).buffer,
    'a SharedArrayBuffer': (chunks) => {
      const bytes = Buffer.concat(chunks);
      const shared = new SharedArrayBuffer(bytes.length);
      new Uint8Array(shared).set(bytes);
      return shared;
    },
    "another realm's ArrayBuffer": (chunks) =>
      runInNewContext('Uint8Array.from(bytes).buffer', { bytes: Buffer.concat(chunks) }),
    'a Node stream': (chunks) => Readable.from(chunks),
    'a web stream': (chunks) => new Blob(chunks).stream(),
    'a web stream that is not iterable': (chunks) => readerOnly(new Blob(chunks).stream()),
  }),
)('messages and frames are read from %s', async (_, source) => {
  const values = [{ a: 1 }, undefined, null, 'é'];
  const inTwo = (bytes) => source([bytes.subarray(0, 2), bytes.subarray(2)]);
  expect(await collect(decodeMessages(inTwo(streamOf(...values))))).toEqual(values);
  const frames = Buffer.concat(values.flatMap((value) => frameToChunks(encodeFrame(value))));
  expect(await collect(decodeFrames(inTwo(frames)))).toEqual(values);
});

test.each([
  ['01 02 c1', 'MALFORMED'],
  ['01 02 92 01', 'TRUNCATED'],
])('a loop over %s gets the good values and then %s', async (bytes, code) => {
  const received = [];
  await expect(collect(decodeMessages([hex(bytes)]), received)).rejects.toMatchObject({ code });
  expect(received).toEqual([1, 2]);
});

test.each([(stream) => stream, readerOnly])('leaving the loop cancels and unlocks a web stream', async (wrap) => {
  const cancel = vi.fn();
  const stream = new ReadableStream({ pull: (controller) => controller.enqueue(encode(1)), cancel });
  for await (const _ of decodeMessages(wrap(stream))) break;
  expect([cancel.mock.calls.length, stream.locked]).toEqual([1, false]);
});

test("a source's own error passes through", async () => {
  const error = new Error('reset');
  const stream = new ReadableStream({ pull: (controller) => controller.error(error) });
  await expect(collect(decodeMessages(readerOnly(stream)))).rejects.toBe(error);
});

test.each([[null], ['text'], [{}], [['text']]])('%j is no source', (source) =>
  expect(collect(decodeMessages(source))).rejects.toMatchObject({ code: 'BAD_ARGUMENT' }),
);
