import { ShoalError } from '@shoal/base';
import { describeAddress, isLoopback, type Link, RpcClient, type TcpAddress } from '@shoal/wire';
import type { Endpoint } from './endpoint.ts';
import { findLeader, type Leader } from './find-leader.ts';
import { type Calls, FAILOVER_SILENCE_MS, SILENCE_MS } from './messages.ts';
import type { Method } from './schemas.ts';

export const DEFAULT_MASTER_TIMEOUT_MS = 60_000;
const NOTICE_MS = 1000;
const LARGE_CALLS: ReadonlySet<Method> = new Set(['putBundle', 'report', 'submit', 'register', 'subscribe']);
const BRIEF_LINK_MS = 1000;
/** So many brief links in a row to one leader mean that it rejects what this side says. */
const MAX_BRIEF_LINKS = 20;

export interface MasterAddresses {
  readonly master: TcpAddress;
  /** The address at which the master's other peers can reach this host, or '' if it is the master's own. */
  readonly ownHost: string;
}

export interface MasterLinkOptions<Event> {
  /** How long to look for a master at first, and after losing one. */
  readonly connectTimeoutMs: number;
  readonly reconnectTimeoutMs: number;
  /** On each new link. What it sends goes ahead of the calls that are repeated. */
  connected?(addresses: MasterAddresses): void;
  /** There is no master just now. Called once for each search that does not find one at once. */
  searching?(why: string): void;
  event?(event: Event): void;
  /** No master was found in time. The link is closed. */
  failed?(error: ShoalError): void;
}

/** The RPC client of whichever master leads. */
export class MasterLink<Event = never> extends RpcClient<Calls, Event> {
  constructor(endpoint: Endpoint, options: MasterLinkOptions<Event>) {
    let leader: Leader | undefined;
    let foundAt = 0;
    let briefLinks = 0;
    const connect = async (signal: AbortSignal | undefined): Promise<Link> => {
      briefLinks = leader && performance.now() - foundAt < BRIEF_LINK_MS ? briefLinks + 1 : 0;
      if (briefLinks >= MAX_BRIEF_LINKS) {
        throw new ShoalError('UNREACHABLE', 'the master keeps closing the link: its log says why');
      }
      const where = endpoint.addresses.map(describeAddress).join(', ');
      const notice = setTimeout(() => options.searching?.(`waiting for a master at ${where} to answer`), NOTICE_MS);
      const timeoutMs = leader ? options.reconnectTimeoutMs : options.connectTimeoutMs;
      const found = await findLeader(endpoint, timeoutMs, signal).finally(() => clearTimeout(notice));
      if (found.since !== leader?.since) briefLinks = 0;
      leader = found;
      foundAt = performance.now();
      return found.link;
    };
    super({
      ...options,
      connect,
      // `findLeader` does its own retrying, for each address apart.
      giveUpAfterMs: 0,
      silenceMs: endpoint.addresses.length > 1 ? FAILOVER_SILENCE_MS : SILENCE_MS,
      batching: { except: LARGE_CALLS },
      connected: ({ localHost = '' }) =>
        options.connected?.({ master: (leader as Leader).address, ownHost: isLoopback(localHost) ? '' : localHost }),
    });
  }
}
