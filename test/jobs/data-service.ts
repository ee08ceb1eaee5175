import { appendFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { defineMapReduce } from 'shoal';

/** Keeps the highest scores. Its `reduce` spoils its query, which nobody else may see. */
export const ranking = defineMapReduce(import.meta.url, {
  load: (scores: number[]) => scores,
  map: (scores, { limit }: { limit: Uint8Array }) => scores.toSorted((a, b) => b - a).slice(0, limit[0]),
  reduce: (left, right, { limit }) => [...left, ...right].sort((a, b) => b - a).slice(0, limit[0]--),
});

function compute(ms: number): number {
  for (const end = performance.now() + ms; performance.now() < end; );
  return 1;
}

/** No map heeds its signal. */
export const stubborn = defineMapReduce(import.meta.url, {
  load: (spec: number) => spec,
  map(_data, { ms = 0, style, journal }: { ms?: number; journal?: string; style?: 'computesLater' | 'waits' }) {
    if (journal) appendFileSync(journal, 'map\n');
    if (style === 'waits') return setTimeout(ms, 1, { ref: false });
    return style === 'computesLater' ? setTimeout(0, ms).then(compute) : compute(ms);
  },
  reduce: 'sum',
});
