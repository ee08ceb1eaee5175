import { messageOf, ShoalError } from '@shoal/base';
import type { ErrorRecord } from './error-record.ts';
import type { Link } from './link.ts';
import { Session } from './session.ts';

const MAX_BATCH = 256;

/** A call with the number 0 wants no reply. */
export type Call = readonly [number: number, method: string, params: unknown];

export interface Reply {
  readonly type: 'reply';
  readonly number: number;
  readonly answer?: unknown;
  readonly error?: ErrorRecord;
}

export interface RpcConnectionOptions {
  /**
   * Sends the messages of one turn of the event loop in one write. Those of a method in `except` may be large, and go
   * alone so that a batch stays within the limit on size. Default: every message goes at once.
   */
  readonly batching?: { readonly except: ReadonlySet<string> };
  /** The link was lost, or the peer dismissed this side. Not called for `close`. */
  closed?(reason: ShoalError, dismissed: boolean): void;
}

/** One end of an RPC link. Either side may be replaced by another process, so it lasts only as long as its link. */
export class RpcConnection<In, Out> {
  private readonly session: Session<In[], Out[]>;
  private batch: Out[] = [];
  private open = true;

  /** What `onMessage` throws costs the peer its link. */
  constructor(
    private readonly link: Link,
    onMessage: (message: In) => void,
    private readonly options: RpcConnectionOptions,
  ) {
    const end = (reason: ShoalError, dismissed: boolean): void => {
      this.close();
      options.closed?.(reason, dismissed);
    };
    this.session = new Session({
      message: (batch) => {
        try {
          for (const message of batch) if (this.open) onMessage(message);
        } catch (cause) {
          link.destroy(new ShoalError('BAD_FRAME', `received a bad message: ${messageOf(cause)}`, { cause }));
        }
      },
      connection: (connected, reason) => connected || end(reason as ShoalError, false),
      dismissed: (reason) => end(new ShoalError('UNREACHABLE', reason), true),
    });
  }

  /** Starts to deliver messages. With `silenceMs` it sends heartbeats, and `onSilence` hears if the peer's stop. */
  start(silenceMs?: number, onSilence?: () => void): void {
    if (silenceMs && onSilence) this.session.watch(silenceMs, onSilence);
    else if (silenceMs) this.session.beat(silenceMs);
    this.session.attach(this.link);
  }

  send(message: Out, method = ''): void {
    const alone = this.options.batching?.except.has(method) ?? true;
    if (alone) this.flush();
    const length = this.batch.push(message);
    if (alone || length === MAX_BATCH) this.flush();
    else if (length === 1) setImmediate(() => this.flush());
  }

  /** Closes, and tells the peer not to dial again. */
  dismiss(reason: string): void {
    this.flush();
    this.session.dismiss(reason);
    this.close();
  }

  close(): void {
    this.flush();
    this.open = false;
    this.session.close();
  }

  private flush(): void {
    const { batch } = this;
    if (batch.length === 0) return;
    this.batch = [];
    this.session.send(batch);
  }
}
