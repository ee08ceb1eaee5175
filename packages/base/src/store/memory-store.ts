import type { Change, StateStore } from './state-store.ts';
import { STORE_LIMITS, StateTable } from './state-table.ts';

/** The store of `shoal run`. It has to outlast a driver, but not this process, whose end is the end of the job. */
export class MemoryStore extends StateTable implements StateStore {
  constructor() {
    super(STORE_LIMITS);
  }

  override entries(prefix: string): [string, Uint8Array][] {
    return super.entries(prefix).sort(([left], [right]) => (left < right ? -1 : 1));
  }

  async write(changes: Iterable<Change>): Promise<void> {
    this.apply(this.check(changes, 0));
  }

  async close(): Promise<void> {}
}
