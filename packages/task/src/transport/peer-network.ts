import type { ShoalError } from '@shoal/base';
import {
  awaitGreeting,
  dial,
  isLoopback,
  type Link,
  type Listener,
  listen,
  newSocketPath,
  type TcpAddress,
} from '@shoal/wire';
import type { Tuning } from '../tuning.ts';
import type { FrameSink } from './frame.ts';
import { LinkProbes } from './link-probes.ts';
import { createMapping, type MemoryOffer } from './mapped-memory.ts';
import { MemoryPipe } from './memory-pipe.ts';
import type { Contact, Network } from './network.ts';
import { OUTBOX_BYTES, Outbox } from './outbox.ts';
import { type PeerGreeting, PeerLink } from './peer-link.ts';
import type { Pipe } from './pipe.ts';
import { Poller } from './poller.ts';
import { nextRingBytes } from './ring.ts';
import { type ThreadPlace, ThreadRings } from './thread-rings.ts';

export interface PeerNetworkOptions {
  readonly evaluatorId: string;
  readonly machine: string;
  readonly needsPort?: boolean;
  readonly ports?: string;
  readonly plaintext?: boolean;
  readonly token: string;
  readonly sink: FrameSink;
  readonly tuning: Tuning;
  readonly livenessTimeoutMs: number;
  /** The driver as this evaluator reached it. If that took TLS, peers may be on other hosts. */
  readonly driver: TcpAddress;
  readonly thread?: ThreadPlace;
  readonly onLinkLost: (evaluatorId: string, reason: ShoalError) => void;
  readonly onLinkSilent: (evaluatorId: string) => void;
}

/** Real pipes: rings in shared memory within the host, or Unix sockets without it, and TCP beyond. */
export class PeerNetwork implements Network {
  readonly poller: Poller;
  readonly probes: LinkProbes;
  /** Two peers that dial each other at once have two links. Each sends on the one that it had first. */
  private readonly links = new Map<string, PeerLink[]>();
  private readonly listeners: Listener[] = [];
  private readonly dialling = new Map<string, AbortController>();
  private readonly ownPipe: Pipe;
  private readonly threads: ThreadRings | undefined;
  private shared: { outbox: Outbox; offer: MemoryOffer; withdraw(): void } | undefined = undefined;

  constructor(private readonly options: PeerNetworkOptions) {
    const { thread, sink, tuning } = options;
    this.poller = new Poller(tuning.spinMs);
    this.probes = new LinkProbes(options.livenessTimeoutMs, options.onLinkSilent);
    this.ownPipe = new MemoryPipe(sink, tuning.segmentBytes, setImmediate);
    if (thread && tuning.sharedMemory) this.threads = new ThreadRings(thread, this.poller, sink, tuning.segmentBytes);
  }

  /** Listens at `localHost`, the address that reached the driver, which is one that peers can reach too. */
  async listen(localHost: string): Promise<Pick<Contact, 'address' | 'socketPath' | 'thread'>> {
    const { driver, thread, needsPort, plaintext } = this.options;
    const socketPath = this.threads ? undefined : newSocketPath();
    if (socketPath) await this.accept({ path: socketPath });
    if (!driver.secure && !needsPort && (socketPath || this.threads)) return { socketPath, thread: thread?.number };
    const host = driver.secure && isLoopback(localHost) ? '' : localHost;
    const address = await this.accept({ host, port: 0, secure: driver.secure && !plaintext });
    return { address, socketPath, thread: thread?.number };
  }

  pipeTo(contact: Contact): Pipe {
    if (contact.evaluatorId === this.options.evaluatorId) return this.ownPipe;
    if (this.threads && contact.machine === this.options.machine) return this.threads.pipeTo(contact.thread as number);
    return (this.links.get(contact.evaluatorId)?.[0] ?? this.dial(contact)).pipe;
  }

  forget(evaluatorId: string): void {
    const links = this.links.get(evaluatorId) ?? [];
    this.links.delete(evaluatorId);
    for (const link of links) link.close();
    this.probes.forget(evaluatorId);
    this.dialling.get(evaluatorId)?.abort();
  }

  close(): void {
    for (const evaluatorId of [...this.links.keys()]) this.forget(evaluatorId);
    for (const listener of this.listeners) listener.close();
    this.ownPipe.close();
    this.threads?.close();
    this.shared?.withdraw();
    this.shared = undefined;
  }

  private async accept<A extends TcpAddress | { path: string }>(address: A): Promise<A> {
    const onLink = (link: Link): void =>
      awaitGreeting<PeerGreeting>(link, (greeting) => this.addLink(greeting.id).accepted(link, greeting));
    const { evaluatorId, token, ports } = this.options;
    // This port may have been that of another evaluator, or of an earlier driver, whose diallers hold the same token.
    const tokenFor = (identity: string): string | undefined => (identity === evaluatorId ? token : undefined);
    const listener = await listen(address, tokenFor, onLink, { ports, carriesData: true });
    this.listeners.push(listener);
    return listener.address;
  }

  private dial({ evaluatorId, machine, socketPath, address }: Contact): PeerLink {
    const { token, driver, livenessTimeoutMs, tuning } = this.options;
    // The rest of the timeout is for the driver, to learn whether the peer has died.
    const connectTimeoutMs = 0.7 * livenessTimeoutMs;
    const sameHost = machine === this.options.machine && socketPath !== undefined;
    const target = sameHost ? { path: socketPath } : { ...(address as TcpAddress), host: address?.host || driver.host };
    const peer = this.addLink(evaluatorId);
    const cancel = new AbortController();
    this.dialling.set(evaluatorId, cancel);
    dial(target, token, { connectTimeoutMs, identity: evaluatorId, carriesData: true, signal: cancel.signal })
      .then((link) => {
        const ringBytes = sameHost && tuning.sharedMemory ? nextRingBytes(this.sharingPeers()) : undefined;
        peer.dialled(link, this.options.evaluatorId, ringBytes);
      })
      .catch((error: ShoalError) => peer.lose(error))
      .finally(() => this.dialling.get(evaluatorId) === cancel && this.dialling.delete(evaluatorId));
    return peer;
  }

  private sharingPeers(): number {
    return [...this.links.values()].filter((links) => links.some(({ isShared }) => isShared)).length;
  }

  private addLink(evaluatorId: string): PeerLink {
    const { sink, tuning, driver, onLinkLost } = this.options;
    const peer = new PeerLink({
      sink,
      poller: this.poller,
      segmentBytes: tuning.segmentBytes,
      outbox: () => {
        const created = this.shared ? undefined : createMapping(OUTBOX_BYTES);
        if (created) this.shared = { ...created, outbox: new Outbox(created.mapping.buffer) };
        return this.shared;
      },
      onSocket: (pipe, link) => {
        if (link.localHost !== undefined && driver.secure) this.probes.watch(evaluatorId, pipe, link);
      },
      onLost: (reason) => {
        this.forget(evaluatorId);
        onLinkLost(evaluatorId, reason);
      },
    });
    this.links.set(evaluatorId, [...(this.links.get(evaluatorId) ?? []), peer]);
    return peer;
  }
}
