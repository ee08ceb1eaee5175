import { getEventListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { defineMapReduce } from 'shoal';

type Order = 'wait' | 'listen' | 'keep' | 'report';
type Seen = { waiting: number; aborted: number; kept: AbortSignal[] };

const load = (): Seen => ({ waiting: 0, aborted: 0, kept: [] });
const reduce = (left: unknown) => left;

function obey(seen: Seen, order: Order, signal: AbortSignal): unknown {
  const { waiting, aborted, kept } = seen;
  if (order === 'report') {
    const keptAborted = kept.filter((each) => each.aborted).length;
    return { waiting, aborted, keptAborted, listeners: getEventListeners(signal, 'abort').length };
  }
  if (order === 'keep') return Promise.resolve(kept.push(signal));
  signal.addEventListener('abort', () => seen.aborted++);
  return order === 'wait' ? new Promise(() => seen.waiting++) : 0;
}

/** The same `map`, with each `length` from 0 to 3. */
export const spellings = [
  defineMapReduce(import.meta.url, { load, reduce, map: (...args: Parameters<typeof obey>) => obey(...args) }),
  defineMapReduce(import.meta.url, {
    load,
    reduce,
    map: (seen, order: Order = 'wait', signal) => obey(seen, order, signal),
  }),
  defineMapReduce(import.meta.url, { load, reduce, map: (seen, order: Order, ...rest) => obey(seen, order, ...rest) }),
  defineMapReduce(import.meta.url, { load, reduce, map: obey }),
];

let uncombined = 0;

/** Its maps end out of order. The result starts with their count, and the most results that were held at once. */
export const scattered = defineMapReduce(import.meta.url, {
  load: (index: number) => index,
  async map(index, length: number) {
    for (let turn = (index * 7) % 20; turn >= 0; turn--) await nextTurn();
    const result = new Float64Array(length);
    result.set([1, ++uncombined]);
    return result;
  },
  reduce(left, right) {
    uncombined--;
    left.set([left[0] + right[0], Math.max(left[1], right[1])]);
    return left;
  },
});
