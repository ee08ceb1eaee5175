import { getEventListeners, setMaxListeners } from 'node:events';

/** `AbortSignal.any` leaves a trace on its sources that no listener shows, so no signal serves for ever. */
const MOST_REUSES = 256;

/**
 * Gives each call under way a signal of its own. Making one costs as much as the rest of a small call, so one that
 * nothing waits on passes to the next call.
 */
export class CallSignals {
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

  /** For a call that has succeeded, and whose maps all returned at once. */
  giveBack(aborter: AbortController): void {
    if (getEventListeners(aborter.signal, 'abort').length === 0) this.spare = aborter;
  }
}
