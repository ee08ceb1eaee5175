import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Sender } from 'ws';
import { dial } from './dial.ts';
import { createToken } from './handshake.ts';
import type { Link } from './link.ts';
import { listen } from './listen.ts';
import { ReadBuffer } from './read-buffer.ts';

const lengths = fc.oneof(fc.nat(130), fc.integer({ min: 65_530, max: 65_540 }), fc.nat(300_000));
const frameOf = (length: number, mask: boolean) =>
  Buffer.concat(
    Sender.frame(Buffer.alloc(length, `${length} `), { fin: true, opcode: 2, mask, readOnly: false, rsv1: false }),
  );

test('however reads cut the stream, it is passed on whole, and only at the ends of frames', () => {
  const reads = fc.array(fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 400_000 })), {
    maxLength: 20,
  });
  const property = fc.property(fc.array(fc.tuple(lengths, fc.boolean()), { maxLength: 8 }), reads, (shapes, sizes) => {
    const frames = shapes.map(([length, mask]) => frameOf(length, mask));
    const ends = frames.map((_, index) => Buffer.concat(frames.slice(0, index + 1)).length);
    const stream = Buffer.concat(frames);
    let passed = 0;
    const buffer = new ReadBuffer((whole) => {
      expect(whole.equals(stream.subarray(passed, passed + whole.length))).toBe(true);
      passed += whole.length;
      expect(ends).toContain(passed);
    });
    for (let at = 0, turn = 0; at < stream.length; turn++) {
      const length = stream.copy(buffer.room, 0, at, at + (sizes[turn] ?? 16_384));
      expect(length > 0 && buffer.read(length)).toBe(true);
      at += length;
    }
    expect(passed).toBe(stream.length);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('a frame beyond the limit is refused from its header', () => {
  const buffer = new ReadBuffer(() => {});
  expect(buffer.read(frameOf(2 ** 21, false).copy(buffer.room, 0, 0, 10))).toBe(false);
});

test.each([false, true])('both ends of a link read into the same memory again (TLS: %s)', async (secure) => {
  const token = createToken();
  const memories = [new Set(), new Set()];
  const echo = (link: Link) =>
    link.receive({ message: (bytes) => memories[0].add(bytes.buffer) && link.send([Buffer.from(bytes)]), close() {} });
  const listener = await listen({ host: '127.0.0.1', port: 0, secure }, token, echo, { carriesData: true });
  onTestFinished(listener.close);
  const link = await dial(listener.address, token, { carriesData: true });
  const sent = Array.from({ length: 40 }, (_, index) => Buffer.alloc(200_000 - index, index));
  const intact = [];
  link.send(sent);
  await new Promise((done) => {
    const message = (bytes: Uint8Array) =>
      memories[1].add(bytes.buffer) &&
      intact.push(sent[intact.length].equals(bytes)) === sent.length &&
      done(undefined);
    link.receive({ message, close: done });
  });
  expect(intact).toEqual(sent.map(() => true));
  expect(memories.map(({ size }) => size)).toEqual([1, 1]);
});
