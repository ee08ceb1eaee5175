import { ShoalError, Watchdog } from '@shoal/base';
import { type Link, watchSilence } from '@shoal/wire';
import type { SocketPipe } from './socket-pipe.ts';

/**
 * Finds links to other hosts that were cut without a word. A peer that ignores a ping may only be computing, so it is
 * asked through the driver to beat on its links. If its answer comes that way and no beat follows, the link is dead.
 */
export class LinkProbes {
  private readonly watched = new Map<string, Map<SocketPipe, Watched>>();

  constructor(
    private readonly livenessTimeoutMs: number,
    private readonly ask: (evaluatorId: string) => void,
  ) {}

  watch(evaluatorId: string, pipe: SocketPipe, link: Link): void {
    const stepMs = this.livenessTimeoutMs / 5;
    const state: Watched = { link, stop: () => {}, askedAt: undefined, watchdog: undefined };
    const ask = (): void => {
      state.askedAt = link.bytesRead;
      this.ask(evaluatorId);
      // A peer that ends does not answer, and the driver says so only when it is asked again.
      state.watchdog = new Watchdog(this.livenessTimeoutMs, ask);
    };
    state.stop = watchSilence(link, stepMs, {
      silent(): void {
        pipe.ping();
        state.watchdog = new Watchdog(stepMs, ask);
      },
      heard(): void {
        state.watchdog?.stop();
        state.askedAt = undefined;
      },
    });
    this.watched.set(evaluatorId, (this.watched.get(evaluatorId) ?? new Map()).set(pipe, state));
  }

  /** The peer has asked. */
  beat(evaluatorId: string): void {
    for (const pipe of this.watched.get(evaluatorId)?.keys() ?? []) pipe.ping();
  }

  /** The peer says that it has beaten. */
  expectBeat(evaluatorId: string): void {
    const reason = new ShoalError('UNREACHABLE', 'nothing gets through, though both ends still reach the driver');
    for (const [pipe, state] of this.watched.get(evaluatorId) ?? []) {
      const { askedAt, link } = state;
      if (askedAt === undefined) continue;
      state.askedAt = undefined;
      state.watchdog?.stop();
      state.watchdog = new Watchdog(this.livenessTimeoutMs / 4, () => link.bytesRead === askedAt && pipe.lose(reason));
    }
  }

  forget(evaluatorId: string): void {
    for (const { stop, watchdog } of this.watched.get(evaluatorId)?.values() ?? []) {
      stop();
      watchdog?.stop();
    }
    this.watched.delete(evaluatorId);
  }
}

interface Watched {
  readonly link: Link;
  stop(): void;
  /** The bytes read when the question went to the driver, until it is answered. */
  askedAt: number | undefined;
  watchdog: Watchdog | undefined;
}
