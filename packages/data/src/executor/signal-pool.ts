import { getEventListeners, setMaxListeners } from 'node:events';

/** `AbortSignal.any` leaks a reference into its sources without adding a listener, so reuse is bounded. */
const MOST_REUSES = 256;

/**
 * Gives each running query an abort signal of its own. Making one costs as much as the rest of a small query, so a
 * signal without listeners is reused.
 */
export class SignalPool {
  private spare: AbortController | undefined;
  private reuses = 0;

  take(): AbortController {
    const { spare } = this;
    this.spare = undefined;
    if (spare && ++this.reuses % MOST_REUSES !== 0) return spare;
    const aborter = new AbortController();
    // Every partition may listen to the signal, and that is no leak.
    setMaxListeners(0, aborter.signal);
    return aborter;
  }

  /** For a query that has succeeded, and whose maps all returned at once. */
  recycle(aborter: AbortController): void {
    if (getEventListeners(aborter.signal, 'abort').length === 0) this.spare = aborter;
  }
}
