import type { ShoalError } from '@shoal/base';
import type { Link, LinkHandlers } from '@shoal/wire';
import type { Journal } from './journal.ts';

/** A link that sends nothing, acknowledgements included, before the driver's state is durable. */
export class JournaledLink implements Link {
  readonly localHost = undefined;
  readonly backlog = 0;

  constructor(
    private readonly link: Link,
    private readonly journal: Journal,
  ) {}

  receive(handlers: LinkHandlers): void {
    this.link.receive(handlers);
  }

  send(messages: readonly Uint8Array[], written?: () => void): void {
    const kept = [...messages];
    this.journal.after(() => this.link.send(kept, written));
  }

  end(): void {
    this.journal.after(() => this.link.end());
  }

  destroy(reason?: ShoalError): void {
    this.link.destroy(reason);
  }
}
