import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameHead } from './frame.ts';
import { keyFor, OUTBOX_BYTES, Outbox } from './outbox.ts';
import { Poller } from './poller.ts';
import { CONTROL_BYTES, ringAt } from './ring.ts';
import { RingPipe } from './ring-pipe.ts';
import { RingReader } from './ring-reader.ts';

const BYTES = 16 * 1024;

function readersOf(outbox: Outbox, count: number, hasMapped = true) {
  return Array.from({ length: count }, () => {
    const ring = ringAt(new ArrayBuffer(CONTROL_BYTES + 2 ** 18));
    const seen: { round: number; isIntact: boolean; place: number | undefined }[] = [];
    const frame = ({ round, bytes, buffer, start }) =>
      seen.push({
        round,
        isIntact: messageOf(round).equals(bytes),
        place: buffer === outbox.buffer ? start : undefined,
      });
    const reader = new RingReader(ring, { frame }, () => {});
    if (hasMapped) reader.useOutbox(outbox.buffer);
    const pipe = new RingPipe(
      ring,
      BYTES,
      new Poller(0),
      () => {},
      () => outbox,
    );
    return { pipe, reader, seen, sent: 0 };
  });
}

function messageOf(round: number) {
  return Buffer.alloc(BYTES, `round ${round} `);
}

function write(pipe: RingPipe, round: number, key: number) {
  return pipe.tryWrite(Object.assign(new FrameHead(), { round, total: BYTES }), messageOf(round), key);
}

test('a message is written once for the readers that have mapped the outbox, and its slot is used again', () => {
  const outbox = new Outbox(new ArrayBuffer(OUTBOX_BYTES));
  const all = [...readersOf(outbox, 2), ...readersOf(outbox, 1, false)];
  for (let round = 0; round < 40; round++) {
    const key = keyFor(all.length, BYTES);
    for (const { pipe } of all) write(pipe, round, key);
    for (const { reader } of all) reader.drain();
  }
  const [first, second, third] = all.map(({ seen }) => seen.map(({ place }) => place));
  expect(first).not.toContain(undefined);
  expect(second).toEqual(first);
  expect(third).toEqual(Array(40).fill(undefined));
  expect(all.flatMap(({ seen }) => seen).filter(({ isIntact }) => !isIntact)).toEqual([]);
});

test('readers get their own bytes however far apart they fall, also from a pipe that has closed', () => {
  const action = fc.oneof({ arbitrary: fc.constantFrom('write', 'read'), weight: 40 }, fc.constant('close'));
  const steps = fc.array(fc.tuple(action, fc.nat(3), fc.nat(20)), { minLength: 20, maxLength: 60 });
  const property = fc.property(steps, (script) => {
    const all = readersOf(new Outbox(new ArrayBuffer(OUTBOX_BYTES)), 4);
    const keys: number[] = [];
    for (const [what, index, times] of script) {
      const one = all[index];
      if (what === 'close') one.pipe.close();
      for (let time = 0; time < times; time++) {
        keys[one.sent] ??= keyFor(all.length, BYTES);
        if (what === 'read') one.reader.forwardNext();
        else if (write(one.pipe, one.sent, keys[one.sent])) one.sent++;
      }
    }
    for (const { reader, seen, sent } of all) {
      reader.drain();
      expect(seen.map(({ round, isIntact }) => isIntact && round)).toEqual([...Array(sent).keys()]);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 40 });
});
