import type { JobStatus, StatusListener, Watch } from '@shoal/status';

const LEASE_MS = 10_000;

/** The other end of a `StatusFeed`. It has a driver send its status only while someone wants it. */
export class StatusRelay {
  /** The last that any driver has sent. */
  latest: JobStatus | undefined;
  private readonly watchers = new Set<StatusListener>();
  private polled: JobStatus | undefined;
  private lease: NodeJS.Timeout | undefined;

  /** `turn` tells the driver, if there is a link to one, whether to send. */
  constructor(private readonly turn: (on: boolean) => void) {}

  /** A driver sends no status on a new link until it is asked to. */
  connected(): void {
    if (this.watchers.size > 0) this.turn(true);
  }

  publish(status: JobStatus): void {
    this.latest = this.polled = status;
    for (const watcher of this.watchers) watcher(status);
  }

  /** A listener hears from each driver in turn. */
  readonly watch: Watch = (listener) => {
    this.watchers.add(listener);
    this.turn(true);
    return () => {
      this.watchers.delete(listener);
      this.turn(this.watchers.size > 0);
    };
  };

  /** Watches for as long as it keeps being called. Undefined until the driver has answered. */
  poll(): JobStatus | undefined {
    if (this.lease?.refresh()) return this.polled;
    const stop = this.watch(() => {});
    this.lease = setTimeout(() => {
      this.lease = undefined;
      stop();
    }, LEASE_MS).unref();
    this.polled = undefined;
    return undefined;
  }
}
