import type { Logger } from '@shoal/driver';

const FIRST_LINE_MS = 1000;
const MOST_MS_BETWEEN_LINES = 30_000;

/** Logs how some work is going: after a second, and then ever less often. */
export class Progress {
  private readonly startedAt = performance.now();
  private hasLogged = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly logger: Logger,
    private readonly describe: () => string,
  ) {
    this.schedule(FIRST_LINE_MS);
  }

  get isSlow(): boolean {
    // A timer can fire slightly early, and work whose progress was logged must log its end too.
    return this.hasLogged || performance.now() - this.startedAt >= FIRST_LINE_MS;
  }

  /** Logs `text` with the time so far. */
  say(text: string): void {
    this.hasLogged = true;
    this.logger.info(`${text} (${((performance.now() - this.startedAt) / 1000).toFixed(1)} s)`);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private schedule(delayMs: number): void {
    this.timer = setTimeout(() => {
      this.schedule(Math.min(2 * delayMs, MOST_MS_BETWEEN_LINES));
      this.say(this.describe());
    }, delayMs).unref();
  }
}
