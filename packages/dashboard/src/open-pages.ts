import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 1000;
/** A page that has not asked for this long has been closed. */
const GONE_MS = 5000;
/** How long a command that is done waits for its pages to take their last view. */
const LAST_VIEW_MS = 3000;
const CHECK_MS = 50;

/**
 * The pages that are open. Each asks for its next view at once, and the server holds the answer back. So a page
 * needs no timers, which browsers slow down in hidden tabs, and the server can reach every page before it exits.
 */
export class OpenPages {
  private readonly lastSeen = new Map<string, number>();
  private readonly closer = new AbortController();

  constructor() {
    setMaxListeners(0, this.closer.signal);
  }

  get closing(): boolean {
    return this.closer.signal.aborted;
  }

  seen(page: string): void {
    this.forgetGone();
    this.lastSeen.set(page, performance.now());
  }

  /** It has been sent its last view. */
  leave(page: string): void {
    this.lastSeen.delete(page);
  }

  /** Resolves when the next view is due. */
  pause(): Promise<void> {
    return sleep(POLL_MS, undefined, { signal: this.closer.signal }).catch(() => {});
  }

  /** Resolves once no page is open. */
  async allGone(timeoutMs = Infinity): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    for (this.forgetGone(); this.lastSeen.size > 0 && performance.now() < deadline; this.forgetGone()) {
      await sleep(CHECK_MS);
    }
  }

  /** Ends every pause, and resolves once each page has its last view. */
  close(): Promise<void> {
    this.closer.abort();
    return this.allGone(LAST_VIEW_MS);
  }

  private forgetGone(): void {
    for (const [page, time] of this.lastSeen) if (performance.now() - time > GONE_MS) this.lastSeen.delete(page);
  }
}
