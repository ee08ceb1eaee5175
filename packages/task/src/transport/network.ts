import type { TcpAddress } from '@shoal/wire';
import type { LinkProbes } from './link-probes.ts';
import type { Pipe } from './pipe.ts';
import type { Poller } from './poller.ts';

/** How to reach an evaluator. */
export interface Contact {
  readonly evaluatorId: string;
  /** The same for evaluators that share a host. */
  readonly machine: string;
  /** Its name. The workers of one host are several machines, which fail together. */
  readonly host?: string;
  readonly location: string;
  /** Where the member first ran, if its spawn has since put it somewhere else. */
  readonly home?: Pick<Contact, 'machine' | 'location'>;
  /** A host of '' stands for the driver's host, which has no single address. */
  readonly address?: TcpAddress;
  /** A Unix socket, for peers on the same machine. */
  readonly socketPath?: string;
  /** Set for a thread: its number among the threads of its machine. */
  readonly thread?: number;
}

/** An evaluator's pipes to all the others. */
export interface Network {
  readonly poller: Poller;
  /** Opens the pipe if need be. A pipe that has failed is replaced, so ask once per epoch. */
  pipeTo(contact: Contact): Pipe;
  /** Drops the pipes to an evaluator that has died. */
  forget(evaluatorId: string): void;
  /** Only where links can leave the host. */
  readonly probes?: LinkProbes;
  close(): void;
}
