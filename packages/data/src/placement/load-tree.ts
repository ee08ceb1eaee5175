import type { SlotRange } from './topology.ts';

export const NO_SLOT = -1;

/** What each slot carries, under a tournament tree that finds the lightest slot of a range in logarithmic time. */
export class LoadTree {
  readonly loads: Float64Array;
  readonly counts: Int32Array;
  readonly #ranks: readonly number[];
  readonly #capacity: number;
  /** Node `i` holds the lighter of nodes `2i` and `2i + 1`. The leaves follow, with `NO_SLOT` for a full slot. */
  readonly #winners: Int32Array;

  /** Between slots that carry the same, the lower of `ranks` wins. */
  constructor(ranks: readonly number[], capacity: number) {
    this.loads = new Float64Array(ranks.length);
    this.counts = new Int32Array(ranks.length);
    this.#ranks = ranks;
    this.#capacity = capacity;
    this.#winners = new Int32Array(2 * ranks.length).fill(NO_SLOT);
    for (const slot of ranks.keys()) this.#updateWinners(slot);
  }

  add(slot: number, size: number): void {
    this.loads[slot] += size;
    this.counts[slot]++;
    this.#updateWinners(slot);
  }

  remove(slot: number, size: number): void {
    // An empty slot must weigh exactly nothing, whatever rounding left behind.
    this.loads[slot] = --this.counts[slot] === 0 ? 0 : this.loads[slot] - size;
    this.#updateWinners(slot);
  }

  /** `NO_SLOT` when every slot of the range is full. */
  lightest({ start, end }: SlotRange): number {
    const leaves = this.#ranks.length;
    let best = NO_SLOT;
    for (let left = start + leaves, right = end + leaves; left < right; left >>= 1, right >>= 1) {
      if (left & 1) best = this.lighter(best, this.#winners[left++]);
      if (right & 1) best = this.lighter(best, this.#winners[--right]);
    }
    return best;
  }

  lighter(a: number, b: number): number {
    if (a === NO_SLOT) return b;
    if (b === NO_SLOT) return a;
    const difference =
      this.loads[a] - this.loads[b] || this.counts[a] - this.counts[b] || this.#ranks[a] - this.#ranks[b];
    return difference <= 0 ? a : b;
  }

  #updateWinners(slot: number): void {
    const winners = this.#winners;
    let node = slot + this.#ranks.length;
    winners[node] = this.counts[slot] < this.#capacity ? slot : NO_SLOT;
    for (node >>= 1; node > 0; node >>= 1) winners[node] = this.lighter(winners[2 * node], winners[2 * node + 1]);
  }
}
