import type { Span } from './topology.ts';

export const NO_SEAT = -1;

/** What each seat carries, under a tournament tree that finds the lightest seat of a span in logarithmic time. */
export class LoadTree {
  readonly loads: Float64Array;
  readonly counts: Int32Array;
  readonly #ranks: readonly number[];
  readonly #capacity: number;
  /** Node `i` holds the lighter of nodes `2i` and `2i + 1`. The leaves follow, with `NO_SEAT` for a full seat. */
  readonly #winners: Int32Array;

  /** Between seats that carry the same, the lower of `ranks` wins. */
  constructor(ranks: readonly number[], capacity: number) {
    this.loads = new Float64Array(ranks.length);
    this.counts = new Int32Array(ranks.length);
    this.#ranks = ranks;
    this.#capacity = capacity;
    this.#winners = new Int32Array(2 * ranks.length).fill(NO_SEAT);
    for (const seat of ranks.keys()) this.#replay(seat);
  }

  add(seat: number, size: number): void {
    this.loads[seat] += size;
    this.counts[seat]++;
    this.#replay(seat);
  }

  remove(seat: number, size: number): void {
    // An empty seat must weigh exactly nothing, whatever rounding left behind.
    this.loads[seat] = --this.counts[seat] === 0 ? 0 : this.loads[seat] - size;
    this.#replay(seat);
  }

  /** `NO_SEAT` when every seat of the span is full. */
  lightest({ start, end }: Span): number {
    const leaves = this.#ranks.length;
    let best = NO_SEAT;
    for (let left = start + leaves, right = end + leaves; left < right; left >>= 1, right >>= 1) {
      if (left & 1) best = this.lighter(best, this.#winners[left++]);
      if (right & 1) best = this.lighter(best, this.#winners[--right]);
    }
    return best;
  }

  lighter(a: number, b: number): number {
    if (a === NO_SEAT) return b;
    if (b === NO_SEAT) return a;
    const lead = this.loads[a] - this.loads[b] || this.counts[a] - this.counts[b] || this.#ranks[a] - this.#ranks[b];
    return lead <= 0 ? a : b;
  }

  #replay(seat: number): void {
    const winners = this.#winners;
    let node = seat + this.#ranks.length;
    winners[node] = this.counts[seat] < this.#capacity ? seat : NO_SEAT;
    for (node >>= 1; node > 0; node >>= 1) winners[node] = this.lighter(winners[2 * node], winners[2 * node + 1]);
  }
}
