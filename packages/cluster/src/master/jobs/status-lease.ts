import type { JobStatus, Watch } from '@shoal/status';

const LEASE_MS = 10_000;

/** Has a job's driver send its status only while someone keeps asking for it. */
export class StatusLease {
  private latest: JobStatus | undefined;
  private stop: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly watch: Watch) {}

  /** Undefined until the driver has answered. */
  read(): JobStatus | undefined {
    this.stop ??= this.watch((status) => {
      this.latest = status;
    });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.stop?.();
      this.stop = this.latest = undefined;
    }, LEASE_MS).unref();
    return this.latest;
  }
}
