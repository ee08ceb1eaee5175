// Frames beside v8.serialize and v8.deserialize. Both sides pay for the one copy that a transport makes.
import { deepStrictEqual } from 'node:assert';
import { deserialize, serialize } from 'node:v8';
import { decodeFrame, encodeFrame } from 'shoal/codec';
import { sample } from './codecs/side.ts';
import { times } from './codecs/values.ts';

export interface CodecTiming {
  name: string;
  family: string;
  /** Microseconds a round trip, one for each sample. */
  shoal: number[];
  v8: number[];
}

const WARM_UP_MS = 150;
/** Long enough for each side to pay for collecting its own garbage, not the other's. */
const SAMPLE_MS = 40;
const SAMPLES = 7;

function row(i: number): object {
  return { id: i, name: `row-${i}`, score: i * 0.37, ok: i % 2 === 0 };
}

function order(i: number): object {
  return {
    id: `order-${i}`,
    customer: { name: `Customer ${i % 97}`, address: { city: `City ${i % 13}`, zip: 10_000 + i }, vip: i % 7 === 0 },
    lines: times(1 + (i % 4), (j) => ({ sku: `sku-${i * 4 + j}`, quantity: j + 1, price: 9.99 * (j + 1) })),
    note: i % 5 === 0 ? 'Leave at the door' : null,
  };
}

function tree(depth: number, label: number): object {
  if (depth === 0) return { value: label / 3 };
  return {
    feature: label % 40,
    threshold: label / 7,
    left: tree(depth - 1, label * 2),
    right: tree(depth - 1, label * 2 + 1),
  };
}

function floats(length: number): Float32Array {
  return new Float32Array(length).map((_, i) => i / 3);
}

const CASES: Record<string, Record<string, () => unknown>> = {
  rows: {
    '1,000 rows': () => times(1000, row),
    '50,000 rows': () => times(50_000, row),
  },
  'nested objects': {
    '500 nested orders': () => times(500, order),
    'tree of 2,047 objects': () => tree(10, 1),
  },
  'typed arrays': {
    'Float32Array, 64 KiB': () => floats(2 ** 14),
    'Float32Array, 1 MiB': () => floats(2 ** 18),
    'Float32Array, 16 MiB': () => floats(2 ** 22),
    '16 layers of 256 KiB': () =>
      times(16, (i) => ({ name: `layer-${i}`, weights: floats(2 ** 16), bias: floats(256) })),
  },
};

function transport(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes);
}

function throughShoal(value: unknown): unknown {
  const { header, segments } = encodeFrame(value);
  return decodeFrame({ header: transport(header), segments: segments.map(transport) });
}

function throughV8(value: unknown): unknown {
  return deserialize(transport(serialize(value)));
}

/** The two sides take turns, so that a change in the machine's load reaches both. */
function measureValue(value: unknown): Pick<CodecTiming, 'shoal' | 'v8'> {
  const sides = [throughShoal, throughV8];
  for (const side of sides) sample(side, [value], WARM_UP_MS);
  const rounds = times(SAMPLES, () => sides.map((side) => sample(side, [value], SAMPLE_MS)));
  for (const side of sides) deepStrictEqual(side(value), value);
  return { shoal: rounds.map(([shoal]) => shoal), v8: rounds.map(([, v8]) => v8) };
}

export function measureCodec(): CodecTiming[] {
  return Object.entries(CASES).flatMap(([family, cases]) =>
    Object.entries(cases).map(([name, make]) => ({ name, family, ...measureValue(make()) })),
  );
}
