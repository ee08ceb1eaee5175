import type { JobStatus, StatusListener, Watch } from './job-status.ts';

/**
 * Passes a job's status to another process, for as long as that one wants it. It watches the whole time, so that the
 * figures cover the whole job whenever they are asked for.
 */
export class StatusFeed {
  /** Once the driver has closed this is its final status, which its owner sends whether it is wanted or not. */
  latest: JobStatus | undefined;
  private wanted = false;

  constructor(private readonly send: StatusListener) {}

  /** The other side may ask before the driver is ready. */
  connect(watch: Watch | undefined): void {
    watch?.((status) => {
      this.latest = status;
      if (this.wanted && !status.final) this.send(status);
    });
  }

  turn(on: boolean): void {
    this.wanted = on;
    if (on && this.latest) this.send(this.latest);
  }
}
