import { setTimeout as sleep } from 'node:timers/promises';
import { type ShoalError, Watchdog } from '@shoal/base';
import type { Link } from './link.ts';

export interface RedialOptions<Connected = Link> {
  readonly connect: (signal: AbortSignal | undefined) => Promise<Connected>;
  readonly giveUpAfterMs: number;
  /** True for a failure that trying again cannot mend. */
  readonly isFinal?: (error: ShoalError) => boolean;
  readonly signal?: AbortSignal;
  /** Makes the first attempt without a pause. */
  readonly atOnce?: boolean;
}

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 200;

/** Dials until it has a link again, or rejects with the last failure. */
export async function redial<Connected>(options: RedialOptions<Connected>): Promise<Connected> {
  const { connect, giveUpAfterMs, isFinal, signal, atOnce } = options;
  const deadline = performance.now() + giveUpAfterMs;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    if (!atOnce || pauseMs > FIRST_PAUSE_MS) await sleep(pauseMs, undefined, { signal });
    const startedInTime = performance.now() < deadline;
    try {
      return await connect(signal);
    } catch (error) {
      if (!startedInTime || isFinal?.(error as ShoalError)) throw error;
    }
  }
}

export interface ReconnectingLinkOptions extends Omit<RedialOptions, 'signal' | 'atOnce'> {
  /** Greets and attaches. The link before it may still be open. */
  adopt(link: Link): void;
  giveUp(error: unknown): void;
  /** Set where a link can be cut without being closed. The peer must then send heartbeats. */
  readonly silenceMs?: number;
}

/**
 * Keeps a link to one peer. Silence alone proves nothing, because the peer may be computing, so a silent link is
 * kept while another is dialled. That one fails if the host is out of reach, and otherwise waits for the peer.
 */
export class ReconnectingLink {
  private link: Link | undefined;
  private dialling: AbortController | undefined;
  private stopWatching: (() => void) | undefined;
  private everConnected = false;
  private released = false;

  constructor(private readonly options: ReconnectingLinkOptions) {}

  hold(link: Link): void {
    const { silenceMs, adopt } = this.options;
    this.cancel();
    this.link = link;
    this.everConnected = true;
    if (silenceMs !== undefined) {
      this.stopWatching = watchSilence(link, silenceMs, {
        silent: () => this.dial(),
        heard: () => this.stopDialling(),
      });
    }
    adopt(link);
  }

  /** There is no link yet, or it has closed, or the peer has moved. */
  reconnect(): void {
    const { link } = this;
    this.cancel();
    this.link = undefined;
    link?.destroy();
    if (!this.released) this.dial();
  }

  release(): void {
    this.released = true;
    this.cancel();
  }

  private dial(): void {
    this.stopDialling();
    this.dialling = new AbortController();
    const { signal } = this.dialling;
    redial({ ...this.options, signal, atOnce: !this.everConnected }).then(
      (link) => (signal.aborted ? link.destroy() : this.hold(link)),
      (error) => signal.aborted || this.options.giveUp(error),
    );
  }

  private stopDialling(): void {
    this.dialling?.abort();
    this.dialling = undefined;
  }

  private cancel(): void {
    this.stopDialling();
    this.stopWatching?.();
  }
}

/**
 * Reports each time that `link` has brought no byte for `silenceMs`, and the first bytes after that. Bytes count,
 * not messages, since one message may take long on a slow network. Returns a function that stops it.
 */
export function watchSilence(link: Link, silenceMs: number, events: { silent(): void; heard(): void }): () => void {
  const tickMs = Math.max(Watchdog.beatIntervalMs(silenceMs), Math.min(silenceMs / 2, 50));
  let { bytesRead } = link;
  let silentMs = 0;
  const timer = setInterval(() => {
    const wasSilent = silentMs >= silenceMs;
    silentMs = link.bytesRead === bytesRead ? silentMs + tickMs : 0;
    bytesRead = link.bytesRead;
    if (wasSilent && silentMs === 0) events.heard();
    else if (!wasSilent && silentMs >= silenceMs) events.silent();
  }, tickMs).unref();
  return () => clearInterval(timer);
}
