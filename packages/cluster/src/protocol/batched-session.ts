import { messageOf, ShoalError } from '@shoal/base';
import { type Link, Session } from '@shoal/wire';

const MAX_BATCH = 256;

export interface BatchHandlers<In> {
  /** What this throws costs the peer its link. */
  message(message: In): void;
  /** Not called for `close`. */
  closed(reason: ShoalError): void;
}

/** A Session that lasts as long as one link, and sends what is said in one turn of the event loop in one write. */
export class BatchedSession<In, Out> {
  private readonly session: Session<In[], Out[]>;
  private batch: Out[] = [];
  private open = true;

  constructor(
    private readonly link: Link,
    handlers: BatchHandlers<In>,
  ) {
    this.session = new Session({
      message: (batch) => {
        try {
          for (const message of batch) if (this.open) handlers.message(message);
        } catch (cause) {
          this.drop(new ShoalError('BAD_FRAME', `received a bad message: ${messageOf(cause)}`, { cause }));
        }
      },
      connection: (connected, reason) => {
        if (connected || !this.open) return;
        this.close();
        handlers.closed(reason as ShoalError);
      },
      dismissed: () => {
        this.open = false;
        handlers.closed(new ShoalError('BAD_FRAME', 'received a dismissal'));
      },
    });
  }

  /** Starts to deliver messages and to send heartbeats. */
  start(silenceMs: number, onSilence: () => void): void {
    this.session.watch(silenceMs, onSilence);
    this.session.attach(this.link);
  }

  /** A message that may be large goes `alone`, so that a batch stays within the limit on size. */
  send(message: Out, alone = false): void {
    if (alone) this.flush();
    const length = this.batch.push(message);
    if (alone || length === MAX_BATCH) this.flush();
    else if (length === 1) setImmediate(() => this.flush());
  }

  /** Ends the link as if it had failed. */
  drop(reason: ShoalError): void {
    this.link.destroy(reason);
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
