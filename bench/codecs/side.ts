// One codec's side of the race, in a process or a page of its own.
import { CONTENDERS, type Contender, type ContenderName } from './contenders.ts';

export type Request = { codec: ContenderName; texts: string[] } | { sampleMs: number };

export interface Prepared {
  /** Of the mean message. */
  bytes: number;
  isNative?: boolean;
}

/** Microseconds a message. */
export type Sampled = [encode: number, decode: number];

/** Keeps the engine from dropping a call whose result is unused. */
export let lastResult: unknown;

/** Microseconds a call, over at least `ms` milliseconds of calls. */
export function sample(call: (input: unknown) => unknown, inputs: unknown[], ms: number): number {
  const start = performance.now();
  for (let calls = inputs.length; ; calls += inputs.length) {
    for (const input of inputs) lastResult = call(input);
    const elapsed = performance.now() - start;
    if (elapsed >= ms) return (elapsed * 1000) / calls;
  }
}

let contender: Contender;
let values: unknown[] = [];
let encoded: unknown[] = [];

export async function answer(request: Request): Promise<Prepared | Sampled> {
  if ('sampleMs' in request) {
    return [sample(contender.encode, values, request.sampleMs), sample(contender.decode, encoded, request.sampleMs)];
  }
  contender ??= await CONTENDERS[request.codec]();
  const { encode, decode, size, isNative } = contender;
  values = request.texts.map((text) => JSON.parse(text));
  encoded = values.map((value) => encode(value));
  if (encoded.some((item, i) => JSON.stringify(decode(item)) !== request.texts[i])) {
    throw new Error(`${request.codec} changed a value`);
  }
  return { bytes: encoded.reduce((sum: number, item) => sum + size(item), 0) / encoded.length, isNative };
}
