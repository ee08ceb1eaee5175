import type { Change } from '@shoal/base/store';

/** Something whose state outlives the driver. */
export interface Journaled {
  /** What has changed since the last call. */
  changes(): Change[];
}

/**
 * Saves the driver's state between two turns of the event loop, when it is whole, and holds back whatever the driver
 * tells others until the state that led to it is durable. So nobody has ever seen more of a driver than its successor
 * finds, and the successor carries on as if it were the same one. It has no sockets, and `schedule` is its only clock.
 */
export class Journal {
  private readonly touched = new Set<Journaled>();
  /** What waits for the changes that are not written yet. */
  private waiting: (() => void)[] = [];
  /** What waits for each write under way, oldest first. */
  private readonly writes: (() => void)[][] = [];

  constructor(
    private readonly write: (changes: Change[]) => void,
    private readonly schedule: (flush: () => void) => void = setImmediate,
  ) {}

  touch(part: Journaled): void {
    if (this.touched.size === 0) this.schedule(() => this.flush());
    this.touched.add(part);
  }

  /** Runs `action` once all that has been touched is durable, and after the actions given earlier. */
  after(action: () => void): void {
    const queue = this.touched.size > 0 ? this.waiting : this.writes.at(-1);
    if (queue) queue.push(action);
    else action();
  }

  /** The oldest write under way is durable. */
  written(): void {
    // It leaves the list only afterwards, so that an action given meanwhile does not overtake.
    for (const action of this.writes[0]) action();
    this.writes.shift();
  }

  private flush(): void {
    const changes = [...this.touched].flatMap((part) => part.changes());
    this.touched.clear();
    this.writes.push(this.waiting);
    this.waiting = [];
    this.write(changes);
  }
}
