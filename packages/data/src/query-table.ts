const SLOTS = 1024;

/**
 * A map from query ids, which rise and are mostly deleted soon. Under such churn a `Map` keeps rehashing, and its dead
 * tables keep their entries alive until a major garbage collection, which slows every minor one.
 */
export class QueryTable<T extends { readonly id: number }> {
  size = 0;
  private readonly recent = new Array<T | undefined>(SLOTS).fill(undefined);
  /** Entries whose slot a later one has taken. */
  private readonly displaced = new Map<number, T>();

  get(id: number): T | undefined {
    const entry = this.recent[id & (SLOTS - 1)];
    return entry?.id === id ? entry : this.displaced.get(id);
  }

  /** The id must not be in the table. */
  add(entry: T): void {
    const slot = entry.id & (SLOTS - 1);
    const previous = this.recent[slot];
    if (previous) this.displaced.set(previous.id, previous);
    this.recent[slot] = entry;
    this.size++;
  }

  delete(id: number): void {
    const slot = id & (SLOTS - 1);
    if (this.recent[slot]?.id === id) this.recent[slot] = undefined;
    else if (!this.displaced.delete(id)) return;
    this.size--;
  }

  /** Oldest first. */
  list(): T[] {
    const entries = [...this.displaced.values(), ...this.recent.filter((entry) => entry !== undefined)];
    return entries.sort((a, b) => a.id - b.id);
  }
}
