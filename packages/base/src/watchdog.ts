const TICKS_PER_TIMEOUT = 8;

/**
 * Calls `onSilence` once it has not been fed for `timeoutMs`. It counts its own ticks instead of reading a clock,
 * so time that this thread spent computing or suspended is not held against the other side.
 */
export class Watchdog {
  private silentTicks = 0;
  private readonly timer: NodeJS.Timeout;

  /** How often the other side should show a sign of life. */
  static beatIntervalMs(timeoutMs: number): number {
    return Math.min(1000, timeoutMs / TICKS_PER_TIMEOUT);
  }

  constructor(timeoutMs: number, onSilence: () => void) {
    const tickMs = Watchdog.beatIntervalMs(timeoutMs);
    this.timer = setInterval(() => {
      if (++this.silentTicks * tickMs < timeoutMs) return;
      this.stop();
      onSilence();
    }, tickMs);
  }

  feed(): void {
    this.silentTicks = 0;
  }

  /** Lets the process exit while it watches. */
  unref(): void {
    this.timer.unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
