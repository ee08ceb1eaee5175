import type { ShoalError } from '@shoal/base';

export const MAX_MESSAGE_BYTES = 2 ** 30;

export interface LinkHandlers {
  message(bytes: Uint8Array): void;
  /** Called once, whichever side closed the link. */
  close(reason: ShoalError): void;
}

/** An ordered stream of binary messages between two parties that have both proved the token. */
export interface Link {
  /** The local IP address, for a TCP link. */
  readonly localHost: string | undefined;
  /** Bytes that the operating system has not taken yet. At 0, nothing that was sent is still borrowed. */
  readonly backlog: number;
  /** Bytes that have come in, whole messages or not, on a link that a network could cut. */
  readonly bytesRead?: number;
  /** How long the TCP connection took, on the side that dialled. */
  readonly roundTripMs?: number;
  /** Messages are held until the first call. A later call replaces the handlers. */
  receive(handlers: LinkHandlers): void;
  /** Sends the messages in one write. They are borrowed until `written` runs, which is not proof of delivery. */
  send(messages: readonly Uint8Array[], written?: () => void): void;
  /** Closes after what was sent so far. */
  end(): void;
  destroy(reason?: ShoalError): void;
}

/** The receiving half that every kind of link shares. */
export class LinkReceiver {
  private handlers: LinkHandlers | undefined;
  private readonly held: Uint8Array[] = [];
  protected closeReason: ShoalError | undefined;

  receive(handlers: LinkHandlers): void {
    this.handlers = handlers;
    while (this.handlers === handlers && this.held.length > 0) handlers.message(this.held.shift() as Uint8Array);
    if (this.handlers === handlers && this.closeReason) this.tellClosed(this.closeReason);
  }

  protected arrived(bytes: Uint8Array): void {
    if (this.closeReason) return;
    if (this.handlers) this.handlers.message(bytes);
    else this.held.push(Buffer.from(bytes));
  }

  protected closed(reason: ShoalError): void {
    if (this.closeReason) return;
    this.closeReason = reason;
    this.tellClosed(reason);
  }

  private tellClosed(reason: ShoalError): void {
    const { handlers } = this;
    this.handlers = undefined;
    handlers?.close(reason);
  }
}
