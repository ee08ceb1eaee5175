/** Answers climb a binomial tree in base 8. Each subtree is a range of ranks, whose partitions tend to be neighbours. */
const BASE = 8;

/** The rank with its last non-zero digit cleared. Rank 0 has no parent. */
export function parentOf(rank: number): number {
  let place = BASE;
  while (rank % place === 0) place *= BASE;
  return rank - (rank % place);
}

export function childrenOf(rank: number, size: number): number[] {
  const later = Array.from({ length: size - rank - 1 }, (_, offset) => rank + 1 + offset);
  return later.filter((other) => parentOf(other) === rank);
}
