import type { ShoalError } from '@shoal/base';
import {
  awaitGreeting,
  dial,
  greet,
  isLoopback,
  type Link,
  type Listener,
  listen,
  newSocketPath,
  type TcpAddress,
} from '@shoal/wire';
import type { Contact } from '../groups/messages.ts';
import { LinkProbes } from './link-probes.ts';
import { MemoryPipe } from './memory-pipe.ts';
import type { Network } from './network.ts';
import type { FrameSink, Pipe } from './pipe.ts';
import { CORES } from './polling.ts';
import { MEMORY_DIRECTORY } from './shared-file.ts';
import { SocketPipe } from './socket-pipe.ts';
import { SocketPoller } from './socket-poller.ts';
import type { Switchboard } from './switchboard.ts';
import { ThreadExchange } from './thread-exchange.ts';

/** Across a network, small segments keep a chain's links busy sooner. */
const NETWORK_SEGMENT_BYTES = 64 * 1024;

export interface PeerNetworkOptions {
  readonly evaluatorId: string;
  readonly machine: string;
  readonly needsPort?: boolean;
  readonly token: string;
  readonly sink: FrameSink;
  readonly segmentBytes: number;
  readonly livenessTimeoutMs: number;
  /** The driver as this evaluator reached it. If that took TLS, peers may be on other hosts. */
  readonly driver: TcpAddress;
  readonly thread?: { readonly number: number; readonly switchboard: Switchboard };
  readonly onLinkLost: (evaluatorId: string, reason: ShoalError) => void;
  readonly onLinkSilent: (evaluatorId: string) => void;
}

/** Real pipes: rings to the threads of this process, Unix sockets within the host, and TCP beyond. */
export class PeerNetwork implements Network {
  settledCalls = 0;
  pendingCalls = 0;
  readonly probes: LinkProbes;
  /** Two peers that dial each other at once have two links. Each sends on the one that it had first. */
  private readonly pipes = new Map<string, Pipe[]>();
  private readonly listeners: Listener[] = [];
  private readonly dialling = new Map<string, AbortController>();
  private readonly poller = new SocketPoller(this);
  private readonly threads: ThreadExchange | undefined;

  constructor(private readonly options: PeerNetworkOptions) {
    const { thread, sink, segmentBytes } = options;
    this.probes = new LinkProbes(options.livenessTimeoutMs, options.onLinkSilent);
    this.threads = thread && new ThreadExchange(thread.number, thread.switchboard, sink, segmentBytes, this);
  }

  /** Listens at `localHost`, the address that reached the driver, which is one that peers can reach too. */
  async listen(localHost: string): Promise<Pick<Contact, 'address' | 'socketPath' | 'thread'>> {
    const { driver, thread, needsPort } = this.options;
    const socketPath = thread ? undefined : newSocketPath();
    if (socketPath) await this.accept({ path: socketPath }, true);
    if (!driver.secure && !needsPort && (socketPath || thread)) return { socketPath, thread: thread?.number };
    const host = driver.secure && isLoopback(localHost) ? '' : localHost;
    const address = await this.accept({ host, port: 0, secure: driver.secure }, false);
    return { address, socketPath, thread: thread?.number };
  }

  pipeTo(contact: Contact): Pipe {
    const { evaluatorId, sink, segmentBytes } = this.options;
    const known = this.pipes.get(contact.evaluatorId)?.[0];
    if (known) return known;
    if (contact.evaluatorId === evaluatorId)
      return this.add(evaluatorId, new MemoryPipe(sink, segmentBytes, setImmediate));
    if (this.threads && contact.machine === this.options.machine) return this.threads.pipeTo(contact.thread as number);
    return this.dial(contact);
  }

  poll(call: { readonly settled: boolean }): void {
    this.threads?.poll(call);
  }

  awaitingNeighbours(size: number): void {
    if (this.threads) this.threads.hold();
    else if (size <= CORES) this.poller.start();
  }

  forget(evaluatorId: string): void {
    const pipes = this.pipes.get(evaluatorId) ?? [];
    this.pipes.delete(evaluatorId);
    for (const pipe of pipes) pipe.close();
    this.probes.forget(evaluatorId);
    this.dialling.get(evaluatorId)?.abort();
  }

  close(): void {
    for (const evaluatorId of this.pipes.keys()) this.forget(evaluatorId);
    for (const listener of this.listeners) listener.close();
    this.threads?.close();
  }

  private async accept<A extends TcpAddress | { path: string }>(address: A, sameHost: boolean): Promise<A> {
    const onLink = (link: Link): void =>
      awaitGreeting(link, ({ id }) => this.attach(id, this.newSocketPipe(id, sameHost), link));
    const listener = await listen(address, this.options.token, onLink);
    this.listeners.push(listener);
    return listener.address;
  }

  private dial({ evaluatorId, machine, socketPath, address }: Contact): Pipe {
    const { token, driver, livenessTimeoutMs } = this.options;
    // The rest of the timeout is for the driver, to learn whether the peer has died.
    const connectTimeoutMs = 0.7 * livenessTimeoutMs;
    const sameHost = machine === this.options.machine && socketPath !== undefined;
    const target = sameHost ? { path: socketPath } : { ...(address as TcpAddress), host: address?.host || driver.host };
    const pipe = this.newSocketPipe(evaluatorId, sameHost);
    const cancel = new AbortController();
    this.dialling.set(evaluatorId, cancel);
    dial(target, token, { connectTimeoutMs, signal: cancel.signal })
      .then((link) => {
        greet(link, { id: this.options.evaluatorId });
        this.attach(evaluatorId, pipe, link);
      })
      .catch((error: ShoalError) => pipe.lose(error))
      .finally(() => this.dialling.get(evaluatorId) === cancel && this.dialling.delete(evaluatorId));
    return pipe;
  }

  private attach(evaluatorId: string, pipe: SocketPipe, link: Link): void {
    const mayBeCut = link.localHost !== undefined && this.options.driver.secure;
    if (mayBeCut && this.pipes.get(evaluatorId)?.includes(pipe)) this.probes.watch(evaluatorId, pipe, link);
    pipe.attach(link);
  }

  private newSocketPipe(evaluatorId: string, sameHost: boolean): SocketPipe {
    const { sink, segmentBytes, onLinkLost } = this.options;
    const pipe = new SocketPipe({
      sink,
      segmentBytes: sameHost ? segmentBytes : Math.min(segmentBytes, NETWORK_SEGMENT_BYTES),
      stagingDirectory: sameHost ? MEMORY_DIRECTORY : undefined,
      onLost: (reason) => {
        this.forget(evaluatorId);
        onLinkLost(evaluatorId, reason);
      },
    });
    return this.add(evaluatorId, pipe);
  }

  private add<P extends Pipe>(evaluatorId: string, pipe: P): P {
    this.pipes.set(evaluatorId, [...(this.pipes.get(evaluatorId) ?? []), pipe]);
    return pipe;
  }
}
