import { decodeMulti } from '@msgpack/msgpack';
import type { ShoalError } from '@shoal/base';
import { createToken, dial, type Link, linkedPair, listen } from '@shoal/wire';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { FrameHead, type FrameSink, MORE } from './frame.ts';
import type { Pipe } from './pipe.ts';
import { Poller } from './poller.ts';
import { CONTROL_BYTES, ringAt } from './ring.ts';
import { RingPipe } from './ring-pipe.ts';
import { RingReader } from './ring-reader.ts';
import { SocketPipe } from './socket-pipe.ts';

function recorder() {
  const frames: { head: FrameHead; bytes: Buffer }[] = [];
  const sink: FrameSink = {
    frame(frame) {
      const { buffer, start, length, ...head } = frame;
      frames.push({ head, bytes: Buffer.from(frame.bytes) });
    },
  };
  return { frames, sink };
}

function frameOf(length: number, round: number) {
  const sizes = { total: 2 ** 40 + 1, whole: 2 ** 41 + 3 };
  const head = {
    ...new FrameHead(),
    kind: MORE,
    epoch: 7,
    operator: 65_535,
    from: 3,
    round,
    root: 65_534,
    tag: 200,
    ...sizes,
  };
  return { head, bytes: Buffer.alloc(length, `frame ${round} `) };
}

function socketPipe(link: Link, sink: FrameSink) {
  const pipe = new SocketPipe(link, { sink, segmentBytes: 256 * 1024, onLost() {} });
  pipe.listen();
  onTestFinished(() => pipe.close());
  return pipe;
}

async function roomIn(pipe: Pipe, length: number) {
  while (!pipe.accepts(length)) await new Promise<void>((resume) => pipe.wait({ resume }));
}

test('frames of every size arrive whole and in order over a socket', async () => {
  const token = createToken();
  const { frames, sink } = recorder();
  const listener = await listen({ host: '127.0.0.1', port: 0, secure: false }, token, (link) => socketPipe(link, sink));
  onTestFinished(listener.close);
  const pipe = socketPipe(await dial(listener.address, token), recorder().sink);
  const lengths = fc.sample(fc.oneof(fc.nat(100), fc.nat(256 * 1024)), { seed: 1, numRuns: 300 });
  for (const [round, length] of lengths.entries()) {
    const { head, bytes } = frameOf(length, round);
    const borrowed = round % 2 === 0;
    await roomIn(pipe, length);
    pipe.write(head, bytes, borrowed);
    if (borrowed) await roomIn(pipe, 0);
    bytes.fill(0);
  }
  await pipe.delivered();
  expect(frames.map(({ head }) => head)).toEqual(lengths.map((_, round) => frameOf(0, round).head));
  expect(frames.filter(({ bytes }, round) => !bytes.equals(frameOf(lengths[round], round).bytes))).toEqual([]);
});

async function capturedMessage(): Promise<Uint8Array> {
  const [near, far] = linkedPair();
  const pipe = socketPipe(near, recorder().sink);
  for (const { head, bytes } of [frameOf(3, 1), frameOf(0, 2)]) pipe.write(head, bytes, false);
  return new Promise((message) => far.receive({ message, close() {} }));
}

test('the frames of one run share a message, which any MessagePack decoder reads', async () => {
  expect([...decodeMulti(await capturedMessage())]).toEqual([
    [MORE, 7, 65_535, 3, 1, 65_534, 200, 2 ** 40 + 1, 2 ** 41 + 3, 0, new TextEncoder().encode('fra')],
    [MORE, 7, 65_535, 3, 2, 65_534, 200, 2 ** 40 + 1, 2 ** 41 + 3, 0, new Uint8Array()],
  ]);
});

test('a damaged message is read or refused as BAD_FRAME, and never throws', async () => {
  const valid = await capturedMessage();
  const damaged = fc
    .tuple(fc.array(fc.tuple(fc.nat(valid.length - 1), fc.nat(255)), { maxLength: 4 }), fc.nat(valid.length))
    .map(([edits, length]) => edits.reduce((bytes, [at, byte]) => bytes.with(at, byte), valid).slice(0, length));
  const codes = new Set<string>();
  for (const message of fc.sample(fc.oneof(damaged, fc.uint8Array()), { seed: 2, numRuns: 3000 })) {
    const link = { backlog: 0, send() {}, end() {}, receive: (handlers) => handlers.message(message) };
    const onLost = ({ code }: ShoalError) => codes.add(code);
    new SocketPipe(link, { sink: recorder().sink, segmentBytes: 8, onLost }).listen();
  }
  expect([...codes]).toEqual(['BAD_FRAME']);
});

test('a ring keeps frames whole and in order however writes and reads interleave', () => {
  const steps = fc.array(fc.oneof(fc.nat(128), fc.constant('read')), { minLength: 50, maxLength: 300 });
  const property = fc.property(steps, (script) => {
    const memory = ringAt(new SharedArrayBuffer(CONTROL_BYTES + 1024));
    const { frames, sink } = recorder();
    const [writer, reader] = [
      new RingPipe(
        memory,
        128,
        new Poller(0),
        () => {},
        () => undefined,
      ),
      new RingReader(memory, sink, () => {}),
    ];
    const written = [];
    for (const step of script) {
      if (step === 'read') {
        reader.forwardNext();
      } else if (writer.accepts(step)) {
        const frame = frameOf(step, written.length);
        writer.write(frame.head, frame.bytes);
        written.push(frame);
      } else {
        expect(writer.tryWrite(frameOf(step, 0).head, frameOf(step, 0).bytes, 0)).toBe(false);
        expect(frames.length).toBeLessThan(written.length);
      }
    }
    reader.drain();
    expect(frames).toEqual(written);
  });
  fc.assert(property, { seed: 3, numRuns: 50 });
});
