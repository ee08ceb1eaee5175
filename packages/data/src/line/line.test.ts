import { readFileSync, writeFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { ShoalError } from '@shoal/base';
import fc from 'fast-check';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Parcel } from '../parcel.ts';
import { Expectation } from './expectation.ts';
import type { Line } from './line.ts';
import { MAX_POSTED_BYTES, Mailbox } from './mailbox.ts';
import { type LineOffer, type OfferedLine, offerLine, takeLine } from './offer.ts';
import { Promptness } from './promptness.ts';

afterEach(() => void vi.restoreAllMocks());

async function connect(alter = (offer: LineOffer) => offer) {
  const heard: Parcel[][] = [[], []];
  const closed: ShoalError[][] = [[], []];
  const handlersOf = (side: number) => ({
    message: (parcel: Parcel) => {
      if (parcel[0] === 0xff) throw new Error('unreadable');
      heard[side].push(parcel);
    },
    close: (reason: ShoalError) => closed[side].push(reason),
  });
  const offered = (await offerLine(handlersOf(0))) as OfferedLine;
  const taken = await takeLine(alter(offered.offer), handlersOf(1), new AbortController().signal);
  while (taken && !offered.line) await nextTurn();
  const close = () => {
    offered.close();
    taken?.close();
  };
  onTestFinished(close);
  return { lines: [offered.line, taken] as Line[], heard, closed, close };
}

describe.runIf(process.platform === 'linux')('a line', () => {
  const step = fc.record({
    side: fc.nat(1),
    sizes: fc.constantFrom([9], [10], [11], [200], [MAX_POSTED_BYTES], [MAX_POSTED_BYTES + 1], [9, 70_000, 70_000]),
    turns: fc.nat(3),
    ms: fc.oneof({ arbitrary: fc.constant(0), weight: 40 }, fc.constantFrom(0.1, 5)),
  });

  test.each([
    ['with', (offer: LineOffer) => offer],
    ['without', (offer: LineOffer) => ({ ...offer, mailbox: undefined })],
  ])('keeps parcels whole and in order %s a mailbox, whoever sends and whenever they look', async (kind, alter) => {
    let now = 0;
    const post = vi.spyOn(Mailbox.prototype, 'post');
    const isWatched = vi.spyOn(Mailbox.prototype, 'isWatched');
    vi.spyOn(performance, 'now').mockImplementation(() => now);
    const property = fc.asyncProperty(fc.array(step, { maxLength: 80, size: 'max' }), async (steps) => {
      const { lines, heard, close } = await connect(alter);
      const sent: Parcel[][] = [[], []];
      for (const [at, { side, sizes, turns, ms }] of steps.entries()) {
        const pieces = sizes.map((size) => Buffer.alloc(size, at));
        const parcel = pieces.length === 1 ? pieces[0] : pieces;
        sent[1 - side].push(parcel);
        lines[side].send(parcel);
        now += ms;
        for (let turn = 0; turn < turns; turn++) await nextTurn();
      }
      now += 10;
      while (heard.flat().length < steps.length) await nextTurn();
      close();
      return isDeepStrictEqual(heard, sent);
    });
    await fc.assert(property, { seed: 6, numRuns: 60 });
    expect(post.mock.calls.length > 50).toBe(kind === 'with');
    expect(isWatched.mock.results.some(({ value }) => !value)).toBe(kind === 'with');
  });

  test('closes at both ends when a parcel cannot be read', async () => {
    const { lines, closed } = await connect();
    lines[0].send(Buffer.alloc(9, 0xff));
    await expect.poll(() => closed.flat().map(({ code }) => code)).toEqual(['UNREACHABLE', 'BAD_FRAME']);
  });

  test('refuses a parcel when 2 GiB wait to be read', async () => {
    const { lines } = await connect();
    const parcel = [Buffer.alloc(9), Buffer.alloc(2 ** 29 - 100)];
    for (let count = 0; count < 4; count++) lines[0].send(parcel);
    expect(() => lines[0].send(parcel)).toThrow('2 GiB of queries or results');
  });

  test('is not taken without its token', async () => {
    expect((await connect((offer) => ({ ...offer, token: 'guess' }))).lines).toEqual([undefined, undefined]);
  });
});

test.runIf(process.platform === 'linux')(
  'a letter is not collected while any part of it is still the one before',
  () => {
    const { mailbox: writer, offer } = Mailbox.create() as NonNullable<ReturnType<typeof Mailbox.create>>;
    const reader = Mailbox.open(offer) as Mailbox;
    onTestFinished(() => {
      writer.close();
      reader.close();
    });
    const [before, after] = [1, 2].map((note) => {
      expect(reader.collect()?.note).toBe(note === 2 ? 1 : undefined);
      writer.post({ note, body: Buffer.alloc(40, note) });
      return readFileSync(offer.path);
    });
    const changed = [...after.keys()].filter((at) => after[at] !== before[at]);
    for (const [index, start] of changed.entries()) {
      for (const end of changed.slice(index)) {
        const torn = Buffer.from(after);
        before.copy(torn, start, start, end + 1);
        writeFileSync(offer.path, torn);
        expect(reader.collect()).toBeUndefined();
      }
    }
    writeFileSync(offer.path, after);
    expect([reader.collect(), reader.collect()]).toEqual([{ note: 2, body: Buffer.alloc(40, 2) }, undefined]);
  },
);

describe('staying awake', () => {
  /** How many of the replies were watched for. */
  function watched(computeOf: (at: number) => number, { small = true, asleep = 0.01, awake = 0 } = {}): number {
    const expectation = new Expectation();
    const promptness = new Promptness();
    let now = 0;
    let count = 0;
    for (let at = 0; at < 10_000; at++) {
      const watching = expectation.asked(now);
      count += Number(watching);
      promptness.asked(now);
      now += computeOf(at);
      if (promptness.replied(now, small)) expectation.peerIsPrompt = promptness.isPrompt;
      now += watching ? awake : asleep;
      expectation.replied(now);
    }
    return count;
  }

  test('is for prompt replies, and outlasts a rare slow one', () => {
    expect(watched((at) => (at % 200 === 199 ? 3 : 0.02))).toBe(10_000);
    expect([watched(() => 0.2), watched(() => 0.02, { small: false })]).toEqual([1, 1]);
  });

  test('is not for prompt replies among which some compute', () => {
    expect(watched((at) => (at % 10 === 9 ? 0.8 : 0.02))).toBe(10);
  });

  test('resumes after a slow start, however long a wake takes', () => {
    expect(watched((at) => (at < 1000 ? 0.2 : 0.02), { asleep: 0.3 })).toBeGreaterThan(8500);
  });

  test('is given up on a machine so busy that it makes replies late', () => {
    expect(watched(() => 0.02, { awake: 3 })).toBeLessThan(30);
  });
});
