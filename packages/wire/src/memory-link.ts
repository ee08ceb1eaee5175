import { ShoalError } from '@shoal/base';
import { type Link, LinkReceiver } from './link.ts';

class MemoryLink extends LinkReceiver implements Link {
  readonly localHost = undefined;
  readonly backlog = 0;
  peer: MemoryLink = this;

  send(messages: readonly Uint8Array[], written?: () => void): void {
    if (this.closeReason) return;
    const copies = messages.map((message) => new Uint8Array(message));
    setImmediate(() => {
      for (const copy of copies) this.peer.arrived(copy);
      written?.();
    });
  }

  end(): void {
    this.destroy();
  }

  destroy(reason = new ShoalError('UNREACHABLE', 'the link was closed')): void {
    this.closed(reason);
    setImmediate(() => this.peer.closed(reason));
  }
}

/** Two ends of a link within one thread. */
export function linkedPair(): [Link, Link] {
  const near = new MemoryLink();
  const far = new MemoryLink();
  near.peer = far;
  far.peer = near;
  return [near, far];
}
