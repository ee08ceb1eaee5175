import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { defineMapReduce } from 'shoal';

export interface Spec {
  name: string;
  /** A file that gets a line for each load. */
  journal?: string;
  /** The load waits while this file exists. */
  gate?: string;
  /** The load throws, or ends its evaluator, while this file exists. */
  throwsWith?: string;
  exitsWith?: string;
}

export interface Query {
  tag?: string;
  journal?: string;
  gate?: string;
  throwAt?: string;
  exitAt?: string;
}

async function pass(gate: string | undefined, signal?: AbortSignal): Promise<void> {
  while (gate && existsSync(gate)) await setTimeout(5, undefined, { signal });
}

/** The result spells out the bracketing. */
export const spelling = defineMapReduce(import.meta.url, {
  async load({ name, journal, gate, throwsWith, exitsWith }: Spec) {
    if (journal) appendFileSync(journal, `load ${name}\n`);
    await pass(gate);
    if (throwsWith && existsSync(throwsWith)) throw new Error(`cannot load ${name}`);
    if (exitsWith && existsSync(exitsWith)) process.exit(3);
    return name;
  },
  async map(name, { tag = '', journal, gate, throwAt, exitAt }: Query, signal) {
    if (journal) {
      appendFileSync(journal, `map ${name}\n`);
      signal.addEventListener('abort', () => appendFileSync(journal, `abort ${name}\n`));
    }
    if (name === throwAt) throw new RangeError(`cannot map ${name}`);
    if (name === exitAt) process.exit(4);
    await pass(gate, signal);
    return name + tag;
  },
  reduce: (left, right) => `(${left} ${right})`,
});

/** Returns what it holds, itself and no copy. */
export const summing = defineMapReduce(import.meta.url, {
  load: (spec: unknown) => spec,
  map: (data, _query: unknown) => data,
  reduce: 'sum',
});

/** Changes all that it is given. */
export const meddling = defineMapReduce(import.meta.url, {
  load: (counts: Int16Array) => ({ counts }),
  map(data, query: { step: Int16Array }) {
    if (query.step[0]++ !== 1) throw new Error('another partition has changed the query');
    return data;
  },
  reduce(left, right) {
    left.counts[0] += right.counts[0];
    right.counts[0] = -1;
    return left;
  },
});

export class Total {
  constructor(readonly value: number) {}
}

export const rounding = defineMapReduce(import.meta.url, {
  load: (spec: number) => spec,
  map: (data, factor: number) => new Total(data * factor),
  reduce: (left, right) => new Total(left.value + right.value),
  codec: {
    id: 'float32',
    encode: ({ value }) => new Uint8Array(Float32Array.of(value).buffer),
    decode: (bytes) => new Total(new DataView(bytes.buffer, bytes.byteOffset).getFloat32(0, true)),
  },
});

export const scaling = defineMapReduce(import.meta.url, {
  load: (spec: number) => spec,
  map: (data, vector: Float64Array) => vector.map((value) => value * data),
  reduce: 'sum',
});

export const unencodable = defineMapReduce(import.meta.url, {
  load: (spec: number) => spec,
  map: (data, where: 'map' | 'reduce' | 'nowhere'): unknown => (where === 'map' ? () => data : where),
  reduce(left) {
    if (left === 'reduce') throw new Error('cannot reduce');
    return left;
  },
});

/** Its codec throws in the step that the query names. */
export const faultyCodec = defineMapReduce(import.meta.url, {
  load: (spec: number) => spec,
  map: (_data, step: string) => step,
  reduce: (left) => left,
  codec: {
    id: 'faulty',
    encode(step) {
      if (step === 'encode') throw new Error('cannot encode');
      return Buffer.from(step);
    },
    decode() {
      throw new Error('cannot decode');
    },
  },
});
