/** Runs `deliver` later, after everything that was sent on the same link before. */
export type Link = (deliver: () => void, bytes?: number) => void;

/** Simulated time, in whole ticks. */
export class Timeline {
  now = 0;
  private readonly due = new Map<number, (() => void)[]>();

  after(ticks: number, event: () => void): void {
    const events = this.due.get(this.now + ticks);
    if (events) events.push(event);
    else this.due.set(this.now + ticks, [event]);
  }

  sleep(ticks: number): Promise<void> {
    return new Promise((resolve) => this.after(ticks, resolve));
  }

  link(delay: () => number): Link {
    let latest = 0;
    return (deliver) => {
      latest = Math.max(latest, this.now + delay());
      this.after(latest - this.now, deliver);
    };
  }

  /** Runs until nothing is due. Where `batch` says so, events run back to back, as frames from one read do. */
  async run(batch: () => boolean): Promise<void> {
    await promisesSettled();
    while (this.due.size > 0) {
      const events = this.due.get(++this.now);
      if (!events) continue;
      for (const event of events) {
        event();
        if (!batch()) await promisesSettled();
      }
      this.due.delete(this.now);
      await promisesSettled();
    }
  }
}

/** A tick that is queued from a promise job runs once no promise job is left. */
function promisesSettled(): Promise<void> {
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
}
