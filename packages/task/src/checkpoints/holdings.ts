/** Names a checkpoint. A recovery may use a number again, but never in the same epoch. */
export interface CheckpointId {
  readonly epoch: number;
  /** From 1, or on from the checkpoint that was restored. */
  readonly number: number;
  /** How many members made it. */
  readonly size: number;
}

/** The states of one checkpoint that one member holds. */
export interface Holding extends CheckpointId {
  readonly ranks: readonly number[];
}

/** Negative if `left` is the earlier one. */
export function compareCheckpoints(left: CheckpointId, right: CheckpointId): number {
  return left.epoch - right.epoch || left.number - right.number;
}

/**
 * The latest checkpoint of which every state is held by someone. Its calls may have been cut short, but all members had
 * made them, so its states belong together.
 */
export function latestWhole(holdings: readonly Holding[]): CheckpointId | undefined {
  let ranks = new Set<number>();
  const sorted = holdings.toSorted((left, right) => compareCheckpoints(right, left));
  for (const [index, { ranks: held, ...id }] of sorted.entries()) {
    if (index > 0 && compareCheckpoints(sorted[index - 1], id) !== 0) ranks = new Set();
    for (const rank of held) ranks.add(rank);
    if (ranks.size === id.size) return id;
  }
  return undefined;
}
