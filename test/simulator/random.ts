/** Mixes whole numbers into 32 well-spread bits. */
export function hash(...numbers: number[]): number {
  let state = 0x9e3779b9;
  for (const number of numbers) {
    state = Math.imul(state ^ number, 0x85ebca6b);
    state = Math.imul(state ^ (state >>> 15), 0xc2b2ae35);
    state ^= state >>> 13;
  }
  return state >>> 0;
}

/** The only source of chance in a simulation, so that a seed replays exactly. */
export class Random {
  private draws = 0;

  constructor(private readonly seed: number) {}

  /** From `least` to `most`, both included. */
  between(least: number, most: number): number {
    return least + (hash(this.seed, this.draws++) % (most - least + 1));
  }

  chance(probability: number): boolean {
    return this.between(0, 9999) < probability * 10_000;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const keyed = items.map((item) => ({ item, key: this.between(0, 2 ** 30) }));
    return keyed.sort((left, right) => left.key - right.key).map(({ item }) => item);
  }
}
