// FUZZ_RUNS and FUZZ_SEED choose a longer or different run.
import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CodecError, createCodec, frameToChunks } from './index.ts';
import { anyValue, manyRows } from './testing/arbitraries.ts';

class Pair {
  constructor(bytes) {
    if (bytes.length !== 2) throw new Error('not a pair');
    this.bytes = bytes;
  }
}
const { encode, decode, encodeFrame, decodeFrame, createMessageDecoder, createStreamDecoder } = createCodec({
  extensions: [{ type: 2, class: Pair, encode: (pair) => pair.bytes, decode: (bytes) => new Pair(bytes) }],
});

const RUNS = Number(process.env.FUZZ_RUNS ?? 2000);
const SEED = Number(process.env.FUZZ_SEED ?? 8);
const CORPUS = [
  ...fc.sample(anyValue, { seed: SEED, numRuns: 200 }),
  ...fc.sample(manyRows, { seed: SEED, numRuns: 2 }),
  [new Pair(Uint8Array.of(1, 2)), undefined, { at: new Pair(Uint8Array.of(0xd4, 0x53)) }],
];
const TELLING_BYTES = [
  0, 1, 0x53, 0x7f, 0x80, 0x91, 0xc1, 0xc6, 0xc8, 0xca, 0xcb, 0xcc, 0xcd, 0xce, 0xd4, 0xdd, 0xdf, 0xff,
];

let state = SEED;
function below(bound) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * bound);
}

function mutate(original) {
  let bytes = Buffer.from(original);
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const at = below(bytes.length);
    const kind = below(8);
    if (kind < 3) bytes[at] = TELLING_BYTES[below(TELLING_BYTES.length)];
    else if (kind < 6) bytes[at] ^= 1 << below(8);
    else if (kind === 6) bytes.copyWithin(at, below(bytes.length), below(bytes.length));
    else bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(below(bytes.length + 1))]);
  }
  return bytes;
}

function readStream(decoder, bytes) {
  const cut = below(bytes.length);
  const values = [...decoder.push(bytes.subarray(0, cut)), ...decoder.push(bytes.subarray(cut))];
  decoder.end();
  return values;
}

const TARGETS = {
  messages: (value) => [encode(value), decode],
  frames(value) {
    const { header, segments } = encodeFrame(value);
    return [header, (bytes) => decodeFrame({ header: bytes, segments })];
  },
  'streams of messages': (value) => [
    Buffer.concat([encode(value), encode({ next: 'é' })]),
    (bytes) => readStream(createMessageDecoder(), bytes),
  ],
  'streams of frames': (value) => [
    Buffer.concat(frameToChunks(encodeFrame(value))),
    (bytes) => readStream(createStreamDecoder(), bytes),
  ],
};

function isAccepted(read, bytes) {
  let value: unknown;
  try {
    value = read(bytes);
  } catch (error) {
    if (error instanceof CodecError) return false;
    throw error;
  }
  const again = encode(value);
  deepStrictEqual(encode(decodeFrame(encodeFrame(decode(again)))), again);
  return true;
}

test.each(Object.entries(TARGETS))(
  'damaged %s give a CodecError or a value that round-trips',
  { timeout: 60_000 + RUNS },
  (_, prepare) => {
    const seeds = CORPUS.map(prepare);
    let accepted = 0;
    for (let run = 0; run < RUNS; run++) {
      const [original, read] = seeds[below(seeds.length)];
      const bytes = mutate(original);
      try {
        if (isAccepted(read, bytes)) accepted++;
      } catch (cause) {
        throw new Error(`run ${run} of seed ${SEED} failed on ${bytes.toString('hex')}`, { cause });
      }
    }
    expect(accepted).toBeGreaterThan(RUNS / 100);
    expect(accepted).toBeLessThan(RUNS);
    expect(Object.keys(Object.prototype)).toEqual([]);
  },
);
