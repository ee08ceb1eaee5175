import type { StatusListener, Watch } from './job-status.ts';

/** Passes a job's status to another process, for as long as that one wants it. */
export class StatusFeed {
  private watch: Watch | undefined;
  private wanted = false;
  private stop: (() => void) | undefined;

  constructor(private readonly send: StatusListener) {}

  /** The other side may ask before the driver is ready. */
  connect(watch: Watch | undefined): void {
    this.watch = watch;
    this.turn(this.wanted);
  }

  turn(on: boolean): void {
    this.wanted = on;
    this.stop?.();
    this.stop = on ? this.watch?.(this.send) : undefined;
  }
}
